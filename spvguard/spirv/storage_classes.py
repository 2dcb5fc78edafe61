"""Groups of storage classes."""

from typing import Final

from spvguard.spirv.enums import StorageClass

#: The variables through which one stage passes data to the next.
INPUT_OUTPUT: Final = (StorageClass.Input, StorageClass.Output)
