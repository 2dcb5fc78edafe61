"""The JSON schema of the config, for editors."""

import json

import msgspec

from spvguard.config.schema import Config
from spvguard.model.settings import AUTO
from spvguard.spirv.environment import ENVIRONMENTS


def json_schema() -> str:
    schema = msgspec.json.schema(Config, ref_template="#/$defs/{name}")
    for table in ("Config", "Table"):
        schema["$defs"][table]["properties"]["target-env"]["examples"] = [AUTO, *ENVIRONMENTS]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | schema, indent=2) + "\n"
