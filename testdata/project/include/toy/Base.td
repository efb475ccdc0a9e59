// As much of the vocabulary of op definitions as Ops.td needs, so that no test needs MLIR's own files.
#ifndef TOY_BASE
#define TOY_BASE

def ins;
def outs;
def region;
def PredCombinerOr;

class Pred;
class CPred<code test> : Pred { code predExpr = "(" # test # ")"; }
class Or<list<Pred> all> : Pred { Pred kind = PredCombinerOr; list<Pred> children = all; }

class Dialect { string name = ?; string cppNamespace = "::" # name; }
class Type<Pred test, string cpp = "::mlir::Type"> { Pred predicate = test; string cppType = cpp; }
class Attr<Pred test> { Pred predicate = test; string storageType = ?; bit isOptional = 0; string defaultValue = ?; }
class Variadic<Type item> { Type baseType = item; }
class Region;

class AttrOrTypeDef<Dialect owner> {
  Dialect dialect = owner;
  string mnemonic = ?;
  string summary = "";
  dag parameters = (ins);
  string assemblyFormat = ?;
  bit hasCustomAssemblyFormat = 0;
}
class TypeDef<Dialect owner, string name, string cpp = "::toy::" # name # "Type">
    : Type<CPred<"::llvm::isa<" # cpp # ">($_self)">, cpp>, AttrOrTypeDef<owner>;

class Trait<string name = ""> { string trait = name; }
class AllTypesMatch<list<string> names> : Trait { list<string> values = names; }
def Pure : Trait<"MemoryEffectOpInterface::Trait"> { list<Trait> effects = []; }
def OpAsmOpInterface : Trait { string cppInterfaceName = "OpAsmOpInterface"; }
def Terminator : Trait<"IsTerminator">;

class Op<Dialect owner, string mnemonic, list<Trait> all = []> {
  Dialect opDialect = owner;
  string opName = mnemonic;
  list<Trait> traits = all;
  string summary = "";
  string description = "";
  dag arguments = (ins);
  dag results = (outs);
  dag regions = (region);
  string assemblyFormat = ?;
  bit hasCustomAssemblyFormat = 0;
  code extraClassDeclaration = ?;
}

def AnyType : Type<CPred<"true">>;
def F32 : Type<CPred<"$_self.isF32()">>;
def F64 : Type<CPred<"$_self.isF64()">>;
def AnyRegion : Region;
def StrAttr : Attr<CPred<"::llvm::isa<::mlir::StringAttr>($_self)">>;

#endif
