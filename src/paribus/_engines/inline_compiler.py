"""Numba's compiler for inlined functions, without the work that is thrown away.

Numba optimises each function and makes machine code of it, even one that is only ever inlined into a kernel, where all
that is done again.
"""

from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_NEWEST_TRIED = (0, 68)  # this overrides private methods, so a later Numba compiles in its own way


class _InlineLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Left to the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps the copy that kernels take in
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # of which no machine code is made
        super()._finalize_final_module()


class InlineCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        if numba.version_info.short <= _NEWEST_TRIED:
            self.state.library = _InlineLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
