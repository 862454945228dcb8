"""Builds the keyword kernel. Where no compiler works, the install goes on and the NumPy twin runs instead."""

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True, "auto_pickle": False}


class BuildKernel(build_ext):
    def build_extension(self, extension):
        if self.compiler.compiler_type != "msvc":
            # A fused multiply-add rounds differently from the twin.
            extension.extra_compile_args = ["-O3", "-g0", "-ffp-contract=off"]
        super().build_extension(extension)


extensions = cythonize(
    [
        Extension(f"bethink.lexical._kernel.{name}", [f"src/bethink/lexical/_kernel/{name}.pyx"])
        for name in ("scanning", "searching")
    ],
    build_dir="build/cython",
    compiler_directives=DIRECTIVES,
)
for extension in extensions:
    extension.optional = True  # cythonize does not carry this flag over.

setup(ext_modules=extensions, cmdclass={"build_ext": BuildKernel})
