"""A compare may read a volatile itself, but the volatile is still read exactly once."""

import pytest

from ophid.cli.listing import listing
from ophid.driver.compiler import compile_image
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target


@pytest.mark.parametrize(("second", "reader"), [("%other", "cmp"), ("%is", "mov")])
def test_a_volatile_is_read_once_however_many_use_its_compare(second, reader):
    module = read_module(f"""
        define i64 @f(ptr %p, i64 %a, i64 %b, i1 %other) {{
          %v = load volatile i32, ptr %p
          %is = icmp eq i32 %v, 5
          %x = select i1 %is, i64 %a, i64 %b
          %y = mul i64 %x, %a
          %r = select i1 {second}, i64 %y, i64 %b
          ret i64 %r
        }}
    """)
    lines = listing(compile_image(module, find_target("x86_64"), Options())).splitlines()
    assert [line.split()[1] for line in lines if "[rdi]" in line] == [reader]
