import pytest_asyncio

from tests.workflows.server.editor import Editor


@pytest_asyncio.fixture
async def start(project):
    started = []

    async def start_editor(*arguments, **options):
        started.append(await Editor.start(*arguments, **options))
        return started[-1]

    yield start_editor
    for editor in started:
        await editor.stop()


@pytest_asyncio.fixture
async def editor(start):
    return await start()
