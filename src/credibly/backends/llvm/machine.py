"""From a structure to machine code, compiled once."""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from credibly.backends.llvm.binding import Request
from credibly.backends.llvm.emit import ENTRY, Emitter
from credibly.backends.llvm.nodes import Structure

# Each holds a few hundred kB. Code that is dropped lives on for as long as it is in use.
_CACHED_STRUCTURES = 128
# LLVM's register allocator and scheduler take more than linear time. Past this many lines of IR,
# the seconds that they need outweigh what they gain.
_MOST_LINES_OPTIMISED = 20_000
_LOCK = threading.Lock()


class Processor(NamedTuple):
    triple: str
    name: str
    features: str

    @property
    def width(self) -> int:
        """Doubles in a vector. Pairs of NEON's short registers keep its pipelines full."""
        return 8 if "+avx512f" in self.features.split(",") else 4


@dataclass(frozen=True)
class MachineCode:
    address: int
    requests: list[Request]
    width: int
    engine: object
    """Owns the memory at ``address``."""


@cache
def host() -> Processor:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system, and the name then implies them
        features = ""
    return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def prepare(text: str, processor: Processor) -> tuple[Any, Any]:
    """A module ready for code generation, and the target machine to do it."""
    import llvmlite.binding as llvm

    level = 1 if text.count("\n") <= _MOST_LINES_OPTIMISED else 0
    target = llvm.Target.from_triple(processor.triple).create_target_machine(
        cpu=processor.name, features=processor.features, opt=level, jit=True
    )
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = processor.triple, str(target.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options()))
    return module, target


@lru_cache(_CACHED_STRUCTURES)
def _compile(structure: Structure, layout: type[Emitter], processor: Processor) -> MachineCode:
    import llvmlite.binding as llvm

    emitted = layout(structure, processor.width)
    engine = llvm.create_mcjit_compiler(*prepare(emitted.text, processor))
    engine.finalize_object()
    return MachineCode(engine.get_function_address(ENTRY), emitted.requests, emitted.width, engine)


def machine_code(structure: Structure, layout: type[Emitter]) -> MachineCode:
    with _LOCK:
        return _compile(structure, layout, host())
