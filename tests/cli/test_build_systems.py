"""make, CMake, meson and autoconf build a small project with `ophid-cc`, and rebuild what has changed."""

import os
import sys

import pytest
from support import tools

SOURCES = {
    "answer.h": "#define ANSWER 42\nint answer(void);\ndouble root(double);\n",
    "answer.c": '#include "answer.h"\nint answer(void) { return ANSWER; }\n',
    "root.c": "#include <math.h>\ndouble root(double x) { return cbrt(x); }\n",
    "main.c": """#include <stdio.h>
#include "answer.h"
#include "config.h"
#ifdef HAVE_NO_SUCH_FUNCTION
#error a check that should fail has passed
#endif
int main(void) { printf("%d %g %d %d", answer(), root(27), SIZEOF_LONG, HAVE_STRDUP); return 0; }
""",
}
AUTOCONF = {
    "configure.ac": """AC_INIT([demo], [1])
AC_PROG_CC
AC_CHECK_FUNCS([strdup no_such_function])
AC_CHECK_SIZEOF([long])
AC_SEARCH_LIBS([cbrt], [m])
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
    "config.h.in": "#undef HAVE_STRDUP\n#undef HAVE_NO_SUCH_FUNCTION\n#undef SIZEOF_LONG\n",
    "Makefile.in": """CC = @CC@
CFLAGS = @CFLAGS@ -fPIC -MMD -MP
build/main: main.o libanswer.a libroot.so
\tmkdir -p build && $(CC) -o $@ main.o -L. -lanswer -lroot '-Wl,-rpath,$$ORIGIN/..'
libanswer.a: answer.o
\tar rcs $@ $^
libroot.so: root.o
\t$(CC) -shared -o $@ $^ @LIBS@
-include *.d
""",
}
CMAKE = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(demo C)
set(CMAKE_C_STANDARD 17)
include(CheckFunctionExists)
check_function_exists(strdup HAVE_STRDUP)
check_function_exists(no_such_function HAVE_NO_SUCH_FUNCTION)
configure_file(config.h.in config.h)
add_library(answer STATIC answer.c)
add_library(root SHARED root.c)
target_link_libraries(root m)
add_executable(main main.c)
target_include_directories(main PRIVATE ${CMAKE_BINARY_DIR})
target_link_libraries(main answer root)
""",
    "config.h.in": """#cmakedefine01 HAVE_STRDUP
#cmakedefine HAVE_NO_SUCH_FUNCTION
#define SIZEOF_LONG @CMAKE_SIZEOF_VOID_P@
""",
}
MESON = {
    "meson.build": """project('demo', 'c', default_options:
    ['c_std=gnu17', 'buildtype=release', 'b_lto=true'])
cc = meson.get_compiler('c')
assert(cc.has_argument('-fwrapv') and not cc.has_argument('-fopenmp') and not cc.has_argument('-Wnonsense'))
config = configuration_data({'SIZEOF_LONG': cc.sizeof('long')})
config.set10('HAVE_STRDUP', cc.has_function('strdup'))
config.set('HAVE_NO_SUCH_FUNCTION', cc.has_function('no_such_function'))
configure_file(output: 'config.h', configuration: config)
root = shared_library('root', 'root.c', dependencies: cc.find_library('m'))
executable('main', 'main.c', link_with: [static_library('answer', 'answer.c'), root])
""",
}


@pytest.mark.parametrize(
    ("files", "programs", "configure", "build"),
    [
        pytest.param(AUTOCONF, "autoconf make", "autoconf && ./configure", "make", id="autoconf"),
        pytest.param(
            CMAKE, "cmake", "cmake -B build -DCMAKE_BUILD_TYPE=Release", "make -C build", id="cmake"
        ),
        pytest.param(MESON, "meson ninja", "meson setup build", "ninja -C build", id="meson"),
    ],
)
def test_a_project_builds_and_follows_its_headers(files, programs, configure, build, tmp_path):
    for program in programs.split():
        tools.find(program)
    compiler, project = tmp_path / "ophid-cc", tmp_path / "project"
    compiler.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ophid cc "$@"\n')
    compiler.chmod(0o755)
    project.mkdir()
    for name, text in (SOURCES | files).items():
        (project / name).write_text(text)
    environment = os.environ | {"CC": str(compiler), "MAKEFLAGS": ""}
    tools.run("sh", "-c", f"({configure} && {build}) >&2", cwd=project, env=environment)
    assert tools.run(project / "build/main").stdout == "42 3 8 1"
    (project / "answer.h").write_text(SOURCES["answer.h"].replace("42", "43"))
    tools.run("sh", "-c", f"{build} >&2", cwd=project, env=environment)
    assert tools.run(project / "build/main").stdout == "43 3 8 1"
