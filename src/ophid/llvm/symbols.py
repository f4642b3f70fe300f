"""Functions, variables and aliases: first what declares each, and then, once all are known, its contents."""

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import RETURNS_TWICE
from ophid.ir.signature import Param, Signature
from ophid.ir.symbols import EXTERN_WEAK, EXTERNAL, Alias, Symbol, Variable
from ophid.llvm.attributes import HAS_AVX, effects_in, flags_in
from ophid.llvm.body import Body
from ophid.llvm.initializers import Initializers
from ophid.llvm.outline import Entity
from ophid.llvm.tokens import GLOBAL, LOCAL, METADATA, WORD, is_numbered, name_of, shown
from ophid.llvm.types import FUNCTION, NOTHING, UNSIZED, VECTOR, LlvmType
from ophid.llvm.unit import Global, Unit, is_intrinsic

_LINKAGES: Final = frozenset(
    """external internal private available_externally extern_weak weak weak_odr linkonce linkonce_odr common
    appending""".split()
)
_REFUSED: Final = frozenset("externally_initialized dllimport dllexport gc prefix prologue partition".split())
# Under `-fno-builtin`, clang 14 and 19 do not say so.
_RETURNING_TWICE: Final = frozenset("setjmp _setjmp sigsetjmp __sigsetjmp vfork getcontext".split())
_THREAD_MODELS: Final = ("localdynamic", "initialexec", "localexec")
_ADDRESS_EXPRESSIONS: Final = ("bitcast", "getelementptr", "inttoptr")
_IGNORED: Final = frozenset(
    ["dso_preemptable", "local_unnamed_addr", "no_sanitize_address", "no_sanitize_hwaddress"]
)


@final
class Definition:
    """A symbol whose body or initializer is still to be read, from `at`."""

    def __init__(self, entity: Entity, symbol: Symbol, type_: LlvmType, at: int, line: int) -> None:
        self.entity = entity
        self.symbol = symbol
        self.type = type_
        self.at = at
        self.line = line
        self.params: list[tuple[str, int]] = []  # The name of each, if it has one, and where it is.


@final
class Symbols:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._tokens = unit.tokens
        self._types = unit.types
        self._initializers = Initializers(unit)
        self._definitions: list[Definition] = []
        self._unnamed: list[Symbol] = []
        self.tables: list[Definition] = []  # The variables named `llvm.*`.

    def read(self, entities: list[Entity]) -> None:
        for entity in entities:
            entity.open(self._tokens)
            if self._tokens.kind == GLOBAL:
                self._declare_variable(entity)
            else:
                self._declare_function(entity)
        for symbol in self._unnamed:
            symbol.name = self._unit.module.unused_name(f"__unnamed_{symbol.name}")
            self._unit.module.add(symbol)
        for definition in self._definitions + self.tables:
            self._define(definition)
        for alias in self._unit.module.aliases():
            self._follow(alias)

    def _add(self, token: str, at: int, found: Global) -> None:
        unit, symbol = self._unit, found.symbol
        if token in unit.globals or (symbol.name in unit.module.symbols and not is_numbered(token)):
            raise self._tokens.error_at(at, f"{shown(token)} is defined twice")
        unit.globals[token] = found
        if is_numbered(token):
            self._unnamed.append(symbol)
        else:
            unit.module.add(symbol)

    def _read_properties(self, symbol: Symbol) -> None:
        """The words that may stand before or after a symbol's type."""
        tokens = self._tokens
        while tokens.kind == WORD:
            word = tokens.text
            if word in _REFUSED:
                raise tokens.unsupported(word)
            if word == "addrspace":
                self._types.read_address_space()
            elif word == "hidden" or word == "protected" or word == "default":
                symbol.visibility = tokens.take()
            elif tokens.accept("dso_local"):
                symbol.dso_local = True
            elif tokens.accept("unnamed_addr"):
                symbol.unnamed_addr = True
            elif tokens.accept("align"):
                symbol.align = tokens.alignment()
            elif tokens.accept("section"):
                symbol.section = self._read_section()
            elif tokens.accept("code_model"):
                tokens.string()
            elif isinstance(symbol, Variable) and tokens.accept("thread_local"):
                symbol.thread_local = True
                if tokens.accept("("):
                    if tokens.text not in _THREAD_MODELS:
                        raise tokens.expected("localdynamic, initialexec or localexec")
                    symbol.thread_model = tokens.take()
                    tokens.expect(")")
            elif tokens.accept("comdat"):
                if tokens.text == "(":
                    tokens.skip_group()
            elif word in _IGNORED:
                tokens.advance()
            else:
                return

    def _read_section(self) -> str:
        at = self._tokens.at
        name = self._tokens.string()
        if "\0" in name:
            raise self._tokens.error_at(at, "the name of a section cannot contain a NUL")
        return name

    def _skip_attachments(self) -> None:
        while self._tokens.kind == METADATA and not self._tokens.precedes_equals():
            self._tokens.advance()
            self._unit.metadata.reference(self._tokens)

    # Variables.

    def _declare_variable(self, entity: Entity) -> None:
        tokens = self._tokens
        variable = Variable(name_of(entity.head))
        variable.loc = tokens.loc()
        tokens.advance()
        tokens.expect("=")
        variable.initialized = tokens.text != EXTERNAL and tokens.text != EXTERN_WEAK
        is_table = is_intrinsic(entity.head)
        if tokens.text == "appending" and not is_table:
            raise tokens.unsupported("appending linkage")
        if tokens.text in _LINKAGES:
            variable.linkage = tokens.take()
        self._read_properties(variable)
        if (tokens.text == "alias" or tokens.text == "ifunc") and not is_table:
            self._declare_alias(entity, variable)
            return
        variable.constant = tokens.accept("constant")
        if not variable.constant and not tokens.accept("global"):
            raise tokens.expected("'global' or 'constant'")
        at = tokens.at
        type_ = self._types.read()
        if (type_.size == UNSIZED and variable.initialized) or type_.kind in (FUNCTION, NOTHING):
            raise tokens.error_at(at, f"{type_} has no size")
        variable.size, variable.align = max(0, type_.size), type_.align
        definition = Definition(entity, variable, type_, tokens.at, tokens.line)
        if is_table:
            self.tables.append(definition)
        else:
            self._add(entity.head, entity.at, Global(variable, type_, 0))
            self._definitions.append(definition)

    def _define(self, definition: Definition) -> None:
        tokens, symbol = self._tokens, definition.symbol
        tokens.seek(definition.at, definition.line)
        if isinstance(symbol, Function):
            Body(self._unit, symbol, definition.type).read(definition.params)
        elif isinstance(symbol, Variable):
            if symbol.initialized:
                self._initializers.read(symbol, definition.type)
            while tokens.accept(","):
                at = tokens.at
                self._read_properties(symbol)
                self._skip_attachments()
                if tokens.at == at:
                    raise tokens.expected("align, section or metadata")
            self._unit.attributes.read_for_function()
        elif isinstance(symbol, Alias):
            self._read_target(symbol)
        definition.entity.close(tokens)

    # Aliases.

    def _declare_alias(self, entity: Entity, head: Variable) -> None:
        """Up to its keyword an alias reads like a variable, so `head` has its properties."""
        tokens = self._tokens
        if head.linkage in ("common", "available_externally", EXTERN_WEAK):
            raise tokens.error(f"an {tokens.text} cannot be {head.linkage}")
        is_ifunc = tokens.take() == "ifunc"
        type_ = self._types.read()
        tokens.expect(",")
        alias = Alias(head.name, max(0, type_.size), is_ifunc)
        alias.loc, alias.linkage, alias.visibility = head.loc, head.linkage, head.visibility
        alias.dso_local = head.dso_local
        alias.thread_local, alias.thread_model = head.thread_local, head.thread_model
        self._add(entity.head, entity.at, Global(alias, type_, 0))
        self._definitions.append(Definition(entity, alias, type_, tokens.at, tokens.line))

    def _read_target(self, alias: Alias) -> None:
        tokens = self._tokens
        if tokens.text not in _ADDRESS_EXPRESSIONS:  # LLVM writes no type before those.
            self._initializers.operands.expect_type(self._types.pointer)
        at = tokens.at
        base, alias.offset = self._initializers.read_address()
        target = base.aux
        if not isinstance(target, Symbol):
            raise tokens.error_at(at, f"{alias} must refer to a definition, not to a number")
        if target.thread_local != alias.thread_local:
            raise tokens.error_at(at, f"{alias} and {target} must both be thread-local, or neither")
        alias.target = target

    def _follow(self, alias: Alias) -> None:
        """Make an alias of an alias name the function or variable at the end of the chain."""
        module, chain = self._unit.module, [alias]
        while isinstance(chain[-1].target, Alias):
            chain.append(chain[-1].target)
            if len(chain) > len(module.symbols):
                raise module.error(alias.loc, f"{alias} leads to a cycle of aliases")
        for index in range(len(chain) - 2, -1, -1):
            outer, inner = chain[index], chain[index + 1]
            outer.target, outer.offset = inner.target, outer.offset + inner.offset
            outer.is_ifunc = outer.is_ifunc or inner.is_ifunc
        target = alias.target
        if not target.is_emitted or target.linkage == "common":
            raise module.error(alias.loc, f"{alias} must refer to a definition in this module")
        if alias.is_ifunc and not isinstance(target, Function):
            raise module.error(alias.loc, f"the resolver of {alias} must be a function")
        if not 0 <= alias.offset <= (target.size if isinstance(target, Variable) else 0):
            raise module.error(alias.loc, f"{alias} lies outside {target}")

    # Functions.

    def _declare_function(self, entity: Entity) -> None:
        tokens, attributes = self._tokens, self._unit.attributes
        has_body = tokens.take() == "define"
        self._skip_attachments()
        fn = Function("", Signature(self._types.void.param(), []))
        self._read_function_linkage(fn, has_body)
        self._read_properties(fn)
        convention_at = tokens.at
        if attributes.read_convention() == "coldcc" and not fn.is_local:  # It saves more registers than C's.
            raise tokens.error_at(convention_at, "coldcc is supported only on internal functions")
        attributes.read_for_value()
        type_at = tokens.at
        members = [self._types.read()]
        if tokens.kind != GLOBAL:
            raise tokens.expected("the name of the function")
        token, token_at = tokens.text, tokens.at
        if is_intrinsic(token):  # Each call says all that matters.
            if has_body:
                raise tokens.error(f"{shown(token)} is an intrinsic, so it cannot be defined")
            tokens.advance()
            tokens.skip_group()
            self._read_trailer(fn)
            entity.close(tokens)
            return
        if members[0] is not self._types.void:
            self._types.require_values(members[0], type_at)
        result = attributes.result(members[0])
        fn.name, fn.loc = name_of(token), tokens.loc()
        tokens.advance()
        names: list[tuple[str, int]] = []
        fn.signature = self._read_parameters(result, members, names)
        found = Global(fn, self._types.function(members, fn.signature.variadic), self._read_trailer(fn))
        if fn.name in _RETURNING_TWICE and not has_body:
            found.attributes |= RETURNS_TWICE
        fn.flags, fn.effects = flags_in(found.attributes), effects_in(found.attributes, fn.signature.params)
        self._add(token, token_at, found)
        if found.attributes & HAS_AVX and not fn.is_local:
            for type_ in members:
                if type_.kind == VECTOR and type_.bits > 128:
                    raise tokens.error_at(token_at, f"passing {type_} in one AVX register is not supported")
        if tokens.kind == WORD and tokens.at != entity.end:
            raise tokens.unsupported(f"the attribute '{shown(tokens.text)}'")
        if has_body:
            self._definitions.append(Definition(entity, fn, found.type, tokens.at, tokens.line))
            self._definitions[-1].params = names
        else:
            entity.close(tokens)

    def _read_function_linkage(self, fn: Function, has_body: bool) -> None:
        linkage = self._tokens.text
        if linkage in _LINKAGES:
            if linkage in ("common", "appending") or (
                linkage != EXTERNAL and has_body == (linkage == EXTERN_WEAK)
            ):
                what = "definition" if has_body else "declaration"
                raise self._tokens.error(f"the {what} of a function cannot be {linkage}")
            fn.linkage = self._tokens.take()

    def _read_parameters(
        self, result: Param, types: list[LlvmType], names: list[tuple[str, int]]
    ) -> Signature:
        """This adds to `types` and `names`."""
        tokens, attributes = self._tokens, self._unit.attributes
        params: list[Param] = []
        tokens.expect("(")
        while tokens.next_item(")", len(params) == 0):
            if tokens.accept("..."):
                tokens.expect(")")
                return Signature(result, params, True)
            types.append(self._types.read_value_type())
            attributes.read_for_value()
            params.append(attributes.param(types[-1]))
            at = tokens.at
            names.append((tokens.take() if tokens.kind == LOCAL else "", at))
        return Signature(result, params)

    def _read_trailer(self, fn: Function) -> int:
        """All between the parameters and the body. Returns the attributes."""
        tokens = self._tokens
        attributes, at = 0, -1
        while tokens.at != at:
            at = tokens.at
            self._read_properties(fn)
            attributes |= self._unit.attributes.read_for_function()
            if tokens.accept("personality"):  # It matters only to `invoke`.
                self._types.read()
                if tokens.take() == "bitcast":
                    tokens.skip_group()
            self._skip_attachments()
        return attributes
