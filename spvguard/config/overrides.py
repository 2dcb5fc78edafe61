"""The settings from the command line or the API, which override every config."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config import keys
from spvguard.config.layer import LAST, Draft, Key, Layer, as_written
from spvguard.model.options import parse_options
from spvguard.storage import paths

FLAGS: Final = "the command line"


class Overrides(NamedTuple):
    """Names are as the user writes them, and paths are absolute."""

    target_env: str | None = None
    spirv_version: str | None = None
    profiles: Sequence[str] | None = None
    #: The options of spirv-val.
    options: Sequence[str] = ()
    ignore: Sequence[str] = ()
    error_on_warning: bool = False
    #: Skip the costly checks that only warn.
    errors_only: bool = False
    config: Path | None = None
    config_from: Path | None = None
    build_dir: Path | None = None
    isolated: bool = False

    def layer(self) -> Layer:
        """Raises SetupError for an unknown name."""
        given = {
            keys.TARGET_ENV: self.target_env,
            keys.SPIRV_VERSION: self.spirv_version,
            keys.PROFILES: self.profiles,
            keys.IGNORE: self.ignore or None,
            MORE_OPTIONS: self.options or None,
            _ERROR_ON_WARNING: self.error_on_warning or None,
            _ERRORS_ONLY: self.errors_only or None,
        }
        layer = Layer(FLAGS, paths.absolute(".") / "-")
        for key, value in given.items():
            if value is not None:
                layer.set(key, value)
        return layer


def _warnings_are_errors(draft: Draft, value: bool, layer: Layer) -> None:
    draft.policy = draft.policy._replace(error_on_warning=True)


def _skip_warnings(draft: Draft, value: bool, layer: Layer) -> None:
    reported = draft.settings.reported._replace(warnings=False)
    draft.settings = draft.settings._replace(reported=reported)


#: Unlike the key `options`, these add to what the configs say.
MORE_OPTIONS: Final = Key(
    "options", None, "", lambda texts, _: parse_options(texts), keys.add_options, phase=LAST
)
_ERROR_ON_WARNING: Final = Key("error-on-warning", None, "", as_written, _warnings_are_errors)
_ERRORS_ONLY: Final = Key("errors-only", None, "", as_written, _skip_warnings)
