"""The compiled back end: a program as fused, vectorised loops.

``plan`` fuses steps into loops, ``emit`` writes them as LLVM IR in one of two ``layouts``,
``machine`` compiles that, and ``binding`` lays out the data that the machine code reads.
"""

from credibly.backends.llvm.functions import CompiledBatch, compile_density

__all__ = ["CompiledBatch", "compile_density"]
