"""What a file may ask of kbench. Each limit is well above real use."""

MIB = 2**20

YAML_BYTES = 32 * MIB
TEXT_BYTES = 256 * MIB
MODEL_BYTES = 2048 * MIB

#: Lists and mappings inside each other. A suite needs six.
NESTING = 32
#: Values that the aliases of one file stand for, together.
ALIASED_VALUES = 1_000_000
#: Layers that the sweeps of one file give, together.
SWEPT_LAYERS = 100_000
#: Digits of one number.
DIGITS = 12
#: Mistakes spelled out in one message.
MISTAKES_SHOWN = 100
