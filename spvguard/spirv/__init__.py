"""The SPIR-V language: grammar, decoder, assembler, disassembler and module model."""
