"""Fields, methods and helper functions in compiled code. Each is compiled when first called."""

import inspect
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

from numba.core import cgutils, compiler, imputils, ir, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import TypingError
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.registry import cpu_target
from numba.core.typed_passes import (
    NativeLowering,
    NopythonRewrites,
    NoPythonSupportedFeatureValidation,
    NopythonTypeInference,
)
from numba.core.typing import templates
from numba.extending import models, register_model, typeof_impl

from chamber.config.plugins import is_ours
from chamber.core.ports import Hue, Port, each
from chamber.engines.compiled import guards, native, substitutes
from chamber.engines.compiled.aliasing import WORD
from chamber.engines.compiled.fingerprint import digest
from chamber.engines.compiled.native import Instance, Word
from chamber.engines.compiled.shapes import Shape, members


class Call(types.Callable, types.Type):
    """A plain Python function, or a method bound to an instance of the type `this`."""

    def __init__(self, function: FunctionType, this: Instance | None = None) -> None:
        self.function, self.this = function, this
        self.gives_up = hasattr(function, "python_only")
        super().__init__(f"{function.__qualname__}_{digest(function)}({this})")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        parameters = list(inspect.signature(self.function).parameters.values())
        signature = inspect.Signature(parameters[1:] if self.this else parameters)
        try:
            given = signature.bind(*args, **dict(kws)).arguments
        except TypeError as error:
            raise TypingError(f"{self.function.__name__}(): {error}") from None
        kinds = [
            types.unliteral(given[name] if name in given else context.resolve_value_type(p.default))
            for name, p in signature.parameters.items()
        ]
        result = types.none if self.gives_up else self.compiled(kinds).signature.return_type
        return templates.signature(result, *kinds).replace(pysig=signature)

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return self

    def compiled(self, kinds: Any) -> Any:
        return _compile(self, (self.this, *kinds) if self.this else tuple(kinds))

    def invoke(self, context: Any, builder: Any, this: Any, kinds: Any, values: Any) -> Any:
        if self.gives_up:
            native.give_up(context, builder, cgutils.true_bit, self.function.__qualname__)
            return context.get_dummy_value()
        result = self.compiled(kinds)
        context.add_linking_libs([result.library])
        values = [this, *values] if self.this else values
        return context.call_internal(builder, result.fndesc, result.signature, values)


register_model(Call)(models.OpaqueModel)
typeof_impl.register(Call)(lambda value, context: value)
imputils.lower_constant(Call)(lambda context, builder, kind, value: context.get_dummy_value())


class _Piece(JITCodeLibrary):
    """Code that is only ever linked into a kernel, and so needs no machine code of its own."""

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _compile(call: Call, kinds: tuple[Any, ...]) -> Any:
    function = substitutes.substitute(call.function, kinds)
    flags = compiler.Flags()
    flags.forceinline = not hasattr(function, "seldom")
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False
    # Checks everywhere would triple the time. Our own code has tests instead.
    flags.boundscheck = not is_ours(function.__code__.co_filename)
    flags.error_model = "python" if flags.boundscheck else "numpy"
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _Piece(cpu_target.target_context.codegen(), function.__qualname__)
    with guards.located(function):
        return compiler.compile_extra(
            *contexts, function, kinds, None, flags, {}, library, pipeline_class=_Pipeline
        )


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = Instance

    def generic_resolve(self, this: Instance, name: str) -> Any:
        if name in this.shape.fields:
            return native.type_of(this.shape.fields[name])
        member = members(this.shape.cls).get(name)
        if isinstance(member, FunctionType):
            return Call(member, this)
        if isinstance(member, property) and isinstance(member.fget, FunctionType):
            return Call(member.fget, this).compiled(()).signature.return_type
        if isinstance(member, int | float):
            return self.context.resolve_value_type(member)
        raise TypingError(
            f"{this.shape.cls.__name__}.{name} is neither a method nor a field annotated as a "
            "number, text, a list, or a class with such fields"
        )


def _field(
    context: Any, builder: Any, this: Instance, value: Any, name: str
) -> tuple[Any, Any, str]:
    """Return a field's address, its type, and its name among all that compiled code can reach."""
    kind, offset = native.type_of(this.shape.fields[name]), getattr(this.shape.struct, name).offset
    return native.slot(context, builder, value, offset, kind), kind, f"{this.name}.{name}"


@imputils.lower_getattr_generic(Instance)
def _(context: Any, builder: Any, this: Instance, value: Any, name: str) -> Any:
    held = this.shape.fields.get(name)
    if isinstance(held, Shape) and held.offset is not None and this.shape.offset is not None:
        return builder.gep(value, [WORD(held.offset - this.shape.offset)], inbounds=True)
    if held:
        field = _field(context, builder, this, value, name)
        return native.load(context, builder, *field, in_block=this.shape.offset is not None)
    member = members(this.shape.cls)[name]
    if isinstance(member, FunctionType):
        return value
    if isinstance(member, property) and isinstance(member.fget, FunctionType):
        return Call(member.fget, this).invoke(context, builder, value, (), ())
    return context.get_constant(context.typing_context.resolve_value_type(member), member)


@imputils.lower_setattr_generic(Instance)
def _(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    pointer, kind, owner = _field(context, builder, sig.args[0], args[0], name)
    value = context.cast(builder, args[1], sig.args[1], kind)
    native.store(context, builder, pointer, kind, owner, value)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Translate(FunctionPass):
    """Puts a `Call` for each helper function, and a `Word` for each string."""

    _name = "chamber_translate"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        guards.refuse_unassigned(code)
        code._definitions = build_definitions(code.blocks)
        for block in code.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = _constant(code, assignment.value)
                if value is each:
                    value = native.each
                elif isinstance(value, FunctionType):
                    value = Call(value)
                elif isinstance(value, Port | Hue):
                    value = int(value)
                elif type(value) is str:
                    value = Word(value)
                else:
                    continue
                assignment.value = ir.Global("_", value, assignment.loc)
        code._definitions = build_definitions(code.blocks)
        return True


def _constant(code: Any, node: Any) -> Any:
    if isinstance(node, ir.Const | ir.Global | ir.FreeVar):
        return node.value
    if isinstance(node, ir.Expr) and node.op == "getattr":
        owner = _constant(code, guard(get_definition, code, node.value))
        return getattr(owner, node.attr, None) if isinstance(owner, ModuleType) else None
    return None


class _Lower(guards.GuardedLower):
    def pre_lower(self) -> None:
        super().pre_lower()
        if not self.fndesc.inline:
            self.function.attributes.add("noinline")
            self.function.attributes.add("cold")

    def lower_call(self, result: Any, expr: Any) -> Any:
        call = self.typeof(expr.func.name)
        if not isinstance(call, Call):
            return super().lower_call(result, expr)
        sig, this = self.fndesc.calltypes[expr], self.loadvar(expr.func.name)
        values = self.fold_call_args(call, sig, expr.args, expr.vararg, expr.kws)
        value = call.invoke(self.context, self.builder, this, sig.args, values)
        return self.context.cast(self.builder, value, sig.return_type, result)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "chamber_lowering"
    lowering_class = _Lower


# The first forbids a field named `view`, and the second only looks for arrays.
_LEFT_OUT = NoPythonSupportedFeatureValidation, NopythonRewrites


class _Pipeline(compiler.CompilerBase):
    """Numba's passes with ours among them. They are put in order once, as that is slow."""

    _manager: Any = None

    def define_pipelines(self) -> Any:
        if _Pipeline._manager is None:
            manager, passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state), []
            for step, purpose in manager.passes:
                if step is NopythonTypeInference:
                    passes.append((_Translate, "translate constants"))
                if step not in _LEFT_OUT:
                    passes.append((_Lowering if step is NativeLowering else step, purpose))
            manager.passes = passes
            manager.finalize()
            _Pipeline._manager = manager
        return [_Pipeline._manager]
