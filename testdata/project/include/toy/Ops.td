// A dialect that the tests find with no settings.
include "toy/Base.td"

def Toy : Dialect { let name = "toy"; }
class Toy_Op<string name, list<Trait> traits = []> : Op<Toy, name, traits>;

def Toy_Token : TypeDef<Toy, "Token"> { let mnemonic = "token"; let summary = "Orders effects"; }
def Toy_Box : TypeDef<Toy, "Box"> {
  let mnemonic = "box";
  let summary = "Holds one value";
  let parameters = (ins "::mlir::Type":$content);
  let assemblyFormat = "`<` $content `>`";
}
def Toy_Wire : TypeDef<Toy, "Wire"> { let parameters = (ins "int":$width); let hasCustomAssemblyFormat = 1; }
def Toy_Real : Type<Or<[F32.predicate, F64.predicate]>>;

class Toy_BinaryOp<string name> : Toy_Op<name, [Pure, AllTypesMatch<["lhs", "rhs", "result"]>]> {
  let arguments = (ins Toy_Real:$lhs, Toy_Real:$rhs);
  let results = (outs Toy_Real:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs)";
}
def Toy_AddOp : Toy_BinaryOp<"add"> {
  let summary = "Adds \"real\" numbers";
  let description = [{
    Both operands have one type.

        %sum = toy.add %a, %b : f32
  }];
}
def Toy_SubOp : Toy_BinaryOp<"subtract">;

// Only code knows the type of its result.
def Toy_UnboxOp : Toy_Op<"unbox", [Pure]> {
  let arguments = (ins Toy_Box:$box);
  let results = (outs AnyType:$content);
  let assemblyFormat = "$box attr-dict `:` type($box)";
}
def Toy_ProbeOp : Toy_Op<"probe"> {
  let arguments = (ins Toy_Wire:$wire);
  let assemblyFormat = "$wire attr-dict `:` type($wire)";
}
def Toy_PackOp : Toy_Op<"pack"> {
  let arguments = (ins Variadic<AnyType>:$items);
  let results = (outs AnyType:$packed);
  let hasCustomAssemblyFormat = 1;
}
def Toy_KernelOp : Toy_Op<"kernel", [OpAsmOpInterface]> {
  let arguments = (ins StrAttr:$sym_name);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{ static StringRef getDefaultDialect() { return "toy"; } }];
}
def Toy_DoneOp : Toy_Op<"done", [Terminator]> { let assemblyFormat = "attr-dict"; }
