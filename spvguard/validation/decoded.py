"""One decode of a module, which serves every set of specialization values and every pass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spvguard.engine.targets import newest_spirv
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.spirv import decoder
from spvguard.spirv.assembly import Assembly
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.module import Module
from spvguard.validation import memory


class Loaded(NamedTuple):
    module: Module
    #: None for a binary.
    assembly: Assembly | None


class Values:
    """Values for the specialization constants of one module."""

    def __init__(self, freeze: Callable[[Module], Callable[[], None]], key: object) -> None:
        #: Freezes a view's constants, and gives the function that thaws them.
        self.freeze = freeze
        #: Equal for two sets that leave every constant the same.
        self.key = key


class Decoded:
    """Checks see it only through `view`. Call `close` when they are done."""

    def __init__(self, source: bytes | str, settings: Settings, loaded: Loaded) -> None:
        self.module, self.assembly = loaded
        #: Whether the module is sound, by the key of the values, or None if it is unspecialized.
        self.soundness: dict[object, bool] = {}
        self.size = 4 * len(self.module.words)
        self._key = _identity(source, settings)

    @contextmanager
    def view(self, values: Values | None = None) -> Iterator[Loaded]:
        """The module for one pass. With values, its constants are frozen until the block ends."""
        # A collection would promote the live graph to a generation that we never collect.
        memory.free_finished(collect=False)
        module = self.module.view()
        thaw = values.freeze(module) if values else None
        try:
            yield Loaded(module, self.assembly)
        finally:
            if thaw:
                thaw()
            memory.done_with(module.drop_facts)

    def close(self) -> None:
        memory.keep_or_free(self._key, self)

    def release(self) -> None:
        self.module.release()


def open_module(source: bytes | str, settings: Settings) -> Decoded | Diagnostic:
    """The decode that an earlier task has kept, or else a new one, or why there is none."""
    kept = memory.take(_identity(source, settings))
    if isinstance(kept, Decoded):
        return kept
    loaded = load(source, settings)
    return loaded if isinstance(loaded, Diagnostic) else Decoded(source, settings, loaded)


def load(source: bytes | str, settings: Settings) -> Loaded | Diagnostic:
    """A new decode, or why there is none."""
    memory.before_decoding()
    assembly = None
    try:
        if isinstance(source, bytes):
            return Loaded(decoder.decode(source), None)
        assembly = _assemble(source, settings)
        return Loaded(_decode_with_names(assembly), assembly)
    except (AssemblyError, DecodeError) as problem:
        from spvguard.validation import locator

        if isinstance(problem, AssemblyError):
            return locator.syntax_error(problem)
        return locator.decode_error(problem, assembly)


def _identity(source: bytes | str, settings: Settings) -> object:
    """All that a decode depends on."""
    if isinstance(source, bytes):
        return source
    return source, settings.spirv_version, newest_spirv(settings)


def _assemble(text: str, settings: Settings) -> Assembly:
    from spvguard.spirv import assembler

    version = settings.spirv_version or assembler.declared_version(text) or newest_spirv(settings)
    return assembler.assemble(text, version)


def _decode_with_names(assembly: Assembly) -> Module:
    """Gives each id the name that it has in the text, for messages."""
    module = decoder.decode_words(assembly.words)
    by_id = module.by_id
    for name, id in assembly.ids.items():
        inst = by_id.get(id)
        if inst is not None and not (inst.name and name[1:].isdigit()):
            inst.name = name[1:]
    return module
