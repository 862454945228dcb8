"""Builds the keyword kernel and the vector scans. Where no compiler works, the install goes on with NumPy twins."""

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


MODULES = ("bethink.lexical._kernel.scanning", "bethink.lexical._kernel.searching", "bethink.store.scans.compiled")

extensions = cythonize(
    [Extension(name, [f"src/{name.replace('.', '/')}.pyx"]) for name in MODULES],
    build_dir="build/cython",
    compiler_directives=DIRECTIVES,
)
for extension in extensions:
    extension.optional = True  # cythonize does not carry this flag over.

setup(ext_modules=extensions, cmdclass={"build_ext": BuildKernel})
