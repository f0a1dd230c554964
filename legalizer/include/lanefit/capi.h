// The C API, which is all that the shared library exports. It mirrors the C++ headers, whose
// comments give the details.
//
// Ownership: what a `Create`, `Load`, `Parse` or `Read` call, or an out parameter, gives is the
// caller's, to be passed once to the matching `Dispose`; disposing of NULL does nothing. Each
// handle keeps alive the target that it was made for. Every other pointer that is returned is
// borrowed from the handle that it came from. No argument is kept after a call, unless stated.
//
// Errors: a call that can fail returns a `LanefitError`, or NULL on success. A query about
// something that does not exist gives zero, false or NULL. No exception leaves the library.
//
// Lists: a call that takes `capacity` writes at most that many items and returns how many there
// are. Text is cut to fit, always ends in a NUL, and its whole length is returned.
//
// Threads: any number may share a target or read a module. A builder or legalizer serves one.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct LanefitError LanefitError;         ///< What went wrong.
typedef struct LanefitTarget LanefitTarget;       ///< A description of a machine.
typedef struct LanefitModule LanefitModule;       ///< Functions and data, or the blocks of a dump.
typedef struct LanefitGraph LanefitGraph;         ///< One block's nodes; always borrowed.
typedef struct LanefitBuilder LanefitBuilder;     ///< A function that is being built.
typedef struct LanefitLegalizer LanefitLegalizer; ///< Options, hooks and working memory.
typedef struct LanefitRun LanefitRun;             ///< What one run of a function did.
typedef struct LanefitLiveness LanefitLiveness;   ///< The variables of a function.

/// A type, valid within one process. Zero is none.
typedef uint64_t LanefitType;
/// An opcode, valid within one process. Zero is none.
typedef uint32_t LanefitOp;
/// One result of a node, as a position in its graph. A node's further results follow its first.
typedef uint32_t LanefitValue;
/// No value at all.
#define LANEFIT_NO_VALUE UINT32_MAX
/// No function of the module.
#define LANEFIT_NO_FUNCTION UINT32_MAX
/// A call itself, and none of its parameters or results.
#define LANEFIT_WHOLE_CALL UINT32_MAX

/// The library's version, such as `0.1.0`.
const char *lanefitVersion(void);
/// Frees text that the library has handed over.
void lanefitTextDispose(char *text);

// Errors.

/// What is wrong.
const char *lanefitErrorMessage(const LanefitError *error);
/// What to do about it; may be empty.
const char *lanefitErrorNote(const LanefitError *error);
/// The line in the text that was read, from 1; zero if there is none.
uint32_t lanefitErrorLine(const LanefitError *error);
/// The column, likewise.
uint32_t lanefitErrorColumn(const LanefitError *error);
/// The tag of the node that it is about; zero if there is none.
uint64_t lanefitErrorTag(const LanefitError *error);
/// Frees an error.
void lanefitErrorDispose(LanefitError *error);

// Types and opcodes.

/// What a scalar, or each lane of a vector, is.
enum LanefitKind {
  LanefitKindNone,
  LanefitKindChain,
  LanefitKindGlue,
  LanefitKindOpaque,
  LanefitKindInt,
  LanefitKindPointer,
  LanefitKindF16,
  LanefitKindBF16,
  LanefitKindF32,
  LanefitKindF64,
  LanefitKindF80,
  LanefitKindF128,
  LanefitKindF8E4M3FN,
  LanefitKindF8E5M2,
  LanefitKindPPCF128,
  LanefitKindF8E4M3FNUZ,
  LanefitKindF8E5M2FNUZ,
  LanefitKindF4E2M1FN
};

/// What stands in the bits above a narrow value that is held in a wider one.
enum LanefitFill { LanefitFillAny, LanefitFillZero, LanefitFillSign };

/// A node's flags, as `lanefit::Flags` describes them.
enum LanefitFlag {
  LanefitFlagNuw = 1 << 0,
  LanefitFlagNsw = 1 << 1,
  LanefitFlagExact = 1 << 2,
  LanefitFlagDisjoint = 1 << 3,
  LanefitFlagNonNeg = 1 << 4,
  LanefitFlagSameSign = 1 << 5,
  LanefitFlagInBounds = 1 << 6,
  LanefitFlagNoNaNs = 1 << 7,
  LanefitFlagNoInfs = 1 << 8,
  LanefitFlagNoSignedZeros = 1 << 9,
  LanefitFlagAllowReciprocal = 1 << 10,
  LanefitFlagContract = 1 << 11,
  LanefitFlagApproxFunc = 1 << 12,
  LanefitFlagReassoc = 1 << 13,
  LanefitFlagNoFpExcept = 1 << 14,
  LanefitFlagUnpredictable = 1 << 15,
  LanefitFlagDivergent = 1 << 16,
  LanefitFlagStrict = 1 << 17,
  LanefitFlagVp = 1 << 18
};

/// A type, taken apart.
typedef struct LanefitTypeInfo {
  LanefitType element;   ///< The type of one lane; a scalar is its own.
  uint32_t kind;         ///< A `LanefitKind`.
  uint32_t bits;         ///< Of the scalar, or of one lane.
  uint32_t lanes;        ///< Zero for a scalar.
  uint32_t addressSpace; ///< Of a pointer.
  bool scalable;         ///< The lane count is multiplied by vscale.
} LanefitTypeInfo;

/// Reads `v4f32`, `p0` or `<4 x float>`. The target gives pointers their width.
LanefitType lanefitType(const LanefitTarget *target, const char *text);
/// Takes a type apart.
LanefitTypeInfo lanefitTypeInfo(LanefitType type);
/// Writes the spelling of a type.
size_t lanefitTypeName(LanefitType type, char *text, size_t capacity);
/// The opcode with a name from docs/opcodes.md, without `strict_` or `vp_`, which are flags.
LanefitOp lanefitOp(const char *name);
/// The name of an opcode.
const char *lanefitOpName(LanefitOp op);
/// The immediate of a comparison with a condition such as `setult`, or `UINT64_MAX`.
uint64_t lanefitCondition(const char *name);
/// The name of the condition with that immediate.
const char *lanefitConditionName(uint64_t condition);

// Targets.

/// The share of a value that a legal part carries: `bits` bits from `firstBit` up, of each of
/// `lanes` lanes from `firstLane` up, in the low bits of the part's first lanes.
typedef struct LanefitPart {
  LanefitType type;   ///< The part's own.
  LanefitType whole;  ///< The type of the value; zero if this is no part of anything.
  uint32_t index;     ///< The position among the value's parts.
  uint32_t firstLane; ///< Multiplied by vscale if `whole` is scalable.
  uint32_t lanes;     ///< Likewise.
  uint32_t firstBit;  ///< Counted from the least significant.
  uint32_t bits;      ///< How many bits of each lane.
  uint32_t fill;      ///< The `LanefitFill` above them.
  LanefitValue value; ///< What holds the part, where a graph does; else `LANEFIT_NO_VALUE`.
} LanefitPart;

/// The facts about a target that a code generator needs most.
typedef struct LanefitTargetInfo {
  const char *name;        ///< The name that its description gives.
  LanefitType indexType;   ///< The type of lane indices.
  uint32_t scalarBooleans; ///< The `LanefitFill` above the low bit of a scalar boolean.
  uint32_t vectorBooleans; ///< The same for each lane of a vector.
  uint32_t minVScale;      ///< The least vscale.
  uint32_t maxVScale;      ///< The greatest vscale.
  uint32_t stackAlign;     ///< The most that a stack slot asks for.
  bool bigEndian;          ///< Whether the most significant byte comes first in memory.
} LanefitTargetInfo;

/// Writes the name of a built-in target. Past the last one, the length is zero.
size_t lanefitBuiltinTarget(size_t index, char *text, size_t capacity);
/// Loads a built-in target by name, or else the JSON file at that path.
LanefitError *lanefitTargetLoad(const char *nameOrPath, LanefitTarget **target);
/// Loads a target from JSON text.
LanefitError *lanefitTargetParse(const char *json, size_t length, LanefitTarget **target);
/// Frees a target.
void lanefitTargetDispose(LanefitTarget *target);
/// The main facts about a target.
LanefitTargetInfo lanefitTargetInfo(const LanefitTarget *target);
/// The name of the first action for a type, such as `legal` or `split`. `next` may be NULL.
const char *lanefitTargetStep(const LanefitTarget *target, LanefitType type, LanefitType *next);
/// Whether the target has an operation on a type; on an illegal one it has none. The type is that
/// of what a comparison, reduction or store takes, and otherwise that of the first result. Of
/// `flags`, only `LanefitFlagStrict` and `LanefitFlagVp` count.
bool lanefitTargetHas(const LanefitTarget *target, LanefitOp op, uint32_t flags, LanefitType type);
/// Lists the parts that carry a type across calls and blocks; none if the target cannot hold it.
size_t lanefitTargetParts(const LanefitTarget *target, LanefitType type, LanefitPart *parts,
                          size_t capacity);

// Modules.

/// A parameter of a function or block, or a result of a function.
typedef struct LanefitParam {
  const char *name;   ///< May be NULL when given.
  LanefitType type;   ///< Its own type.
  uint32_t extension; ///< The `LanefitFill` that it demands, should it be held in more bits.
  LanefitPart part;   ///< In a legalized function, its share of the original. Ignored when given.
} LanefitParam;

/// The name and types of a function that is to be declared or built.
typedef struct LanefitSignature {
  const char *name;            ///< Unique in its module.
  const LanefitParam *params;  ///< What callers pass.
  size_t paramCount;           ///< How many.
  const LanefitParam *results; ///< What it returns.
  size_t resultCount;          ///< How many.
} LanefitSignature;

/// Makes an empty module for a target.
LanefitError *lanefitModuleCreate(const LanefitTarget *target, LanefitModule **module);
/// Reads functions or an LLVM dump.
LanefitError *lanefitModuleRead(const LanefitTarget *target, const char *text, size_t length,
                                LanefitModule **module);
/// The same, but a value that one block takes from another is a `shared` leaf, not a parameter.
LanefitError *lanefitModuleReadShared(const LanefitTarget *target, const char *text, size_t length,
                                      LanefitModule **module);
/// Writes text that reads back. Free it with `lanefitTextDispose`.
LanefitError *lanefitModuleWrite(const LanefitModule *module, char **text);
/// Writes a line of JSON for the data, if any, and one for each function. Free it with
/// `lanefitTextDispose`.
LanefitError *lanefitModuleWriteJson(const LanefitModule *module, char **text);
/// Adds a function with no body, which a builder may later supply. `function` may be NULL.
LanefitError *lanefitModuleDeclare(LanefitModule *module, const LanefitSignature *signature,
                                   uint32_t *function);
/// The same for a function that takes more arguments than it has parameters.
LanefitError *lanefitModuleDeclareVariadic(LanefitModule *module, const LanefitSignature *signature,
                                           uint32_t *function);
/// Frees the blocks of a function, which becomes a declaration.
void lanefitModuleDropBody(LanefitModule *module, uint32_t function);
/// Frees a module. No builder for it may be in use.
void lanefitModuleDispose(LanefitModule *module);

/// How many functions a module has. Names and parameters stay valid until another is added.
size_t lanefitFunctionCount(const LanefitModule *module);
/// The name of a function.
const char *lanefitFunctionName(const LanefitModule *module, uint32_t function);
/// Lists the results of a function.
size_t lanefitFunctionResults(const LanefitModule *module, uint32_t function, LanefitParam *results,
                              size_t capacity);
/// Whether a function takes more arguments than it has parameters.
bool lanefitFunctionIsVariadic(const LanefitModule *module, uint32_t function);
/// How many blocks a function has. The first is the entry; a declaration has none.
size_t lanefitBlockCount(const LanefitModule *module, uint32_t function);
/// The label of a block.
const char *lanefitBlockName(const LanefitModule *module, uint32_t function, uint32_t block);
/// The input block that the origins of a block's nodes lie in. It is the block's own position,
/// unless the legalizer added the block.
uint32_t lanefitBlockOrigin(const LanefitModule *module, uint32_t function, uint32_t block);
/// Lists the parameters of a block. Those of block 0 are the function's, even in a declaration.
size_t lanefitBlockParams(const LanefitModule *module, uint32_t function, uint32_t block,
                          LanefitParam *params, size_t capacity);
/// The nodes of a block, valid as long as its function has this body.
const LanefitGraph *lanefitBlockGraph(const LanefitModule *module, uint32_t function,
                                      uint32_t block);

/// The kinds of thing in a module, besides nodes and edges, that can have a tag and attributes.
/// An alias has no tag.
enum LanefitPlaceKind {
  LanefitPlaceFunction,
  LanefitPlaceBlock,
  LanefitPlaceParam,
  LanefitPlaceResult,
  LanefitPlaceGlobal,
  LanefitPlaceAlias
};

/// Such a thing.
typedef struct LanefitPlace {
  uint32_t kind;     ///< A `LanefitPlaceKind`.
  uint32_t function; ///< A position in the module.
  uint32_t block;    ///< For a block or a parameter; the parameters of block 0 are the function's.
  uint32_t index;    ///< For a parameter, a result, a global or an alias.
} LanefitPlace;

/// Attaches a number of the host's, which legalizing carries over. Zero is no tag.
LanefitError *lanefitModuleSetTag(LanefitModule *module, LanefitPlace place, uint64_t tag);
/// The tag of a function, block, parameter or result. Each part has that of its original.
uint64_t lanefitModuleTag(const LanefitModule *module, LanefitPlace place);

/// A fact for a linker or a calling convention. docs/modules.md lists them.
typedef struct LanefitAttribute {
  const char *name; ///< Such as `internal` or `byval`.
  uint64_t number;  ///< Its value, if that is a number.
  const char *text; ///< Its value, if that is a text. May be NULL when given.
} LanefitAttribute;

/// Appends an attribute, which legalizing carries over. A function that is built in the place of
/// its declaration keeps those of that.
LanefitError *lanefitModuleAddAttribute(LanefitModule *module, LanefitPlace place,
                                        const LanefitAttribute *attribute);
/// Lists the attributes of a place. Their texts stay valid until the module is changed.
size_t lanefitModuleAttributes(const LanefitModule *module, LanefitPlace place,
                               LanefitAttribute *attributes, size_t capacity);

// Data. What the lists point to stays valid until the module is changed.

/// An object in memory that lives as long as the program, or its thread.
typedef struct LanefitGlobal {
  const char *name;     ///< Unique among the functions, globals and aliases of its module.
  uint64_t size;        ///< In bytes.
  const uint8_t *bytes; ///< What it starts with. The rest is zero.
  size_t byteCount;     ///< How many.
  bool isDeclaration;   ///< Another module defines it, and it has no size or contents here.
} LanefitGlobal;

/// A place in a global that holds `symbol - base + addend`. The bytes under it are zero.
typedef struct LanefitRelocation {
  uint64_t offset;    ///< From the start of the global.
  const char *symbol; ///< A global, function or alias, or the label of a block.
  const char *base;   ///< Empty, or NULL when given, unless the value is a difference.
  int64_t addend;     ///< In bytes.
  uint32_t size;      ///< In bytes.
} LanefitRelocation;

/// Another name for an address.
typedef struct LanefitAlias {
  const char *name;   ///< The new symbol.
  const char *target; ///< What it stands for.
  int64_t offset;     ///< Bytes from the target.
} LanefitAlias;

/// A function that runs before the program starts, or after it ends.
typedef struct LanefitInitializer {
  const char *function; ///< Its name.
  uint32_t priority;    ///< Constructors run from low to high. 65535 is usual.
  bool isDestructor;    ///< It runs at the end.
} LanefitInitializer;

/// Adds a global with its relocations, which are in the order of their offsets. `position` may be
/// NULL.
LanefitError *lanefitModuleAddGlobal(LanefitModule *module, const LanefitGlobal *global,
                                     const LanefitRelocation *relocations, size_t count,
                                     uint32_t *position);
/// Adds an alias. `position` may be NULL.
LanefitError *lanefitModuleAddAlias(LanefitModule *module, const LanefitAlias *alias,
                                    uint32_t *position);
/// Adds a constructor or a destructor.
LanefitError *lanefitModuleAddInitializer(LanefitModule *module,
                                          const LanefitInitializer *initializer);
/// Appends text for the assembler.
LanefitError *lanefitModuleAddAssembly(LanefitModule *module, const char *text);
/// Lists the globals.
size_t lanefitModuleGlobals(const LanefitModule *module, LanefitGlobal *globals, size_t capacity);
/// Lists the relocations of one.
size_t lanefitGlobalRelocations(const LanefitModule *module, uint32_t global,
                                LanefitRelocation *relocations, size_t capacity);
/// Lists the aliases.
size_t lanefitModuleAliases(const LanefitModule *module, LanefitAlias *aliases, size_t capacity);
/// Lists the constructors, and then the destructors.
size_t lanefitModuleInitializers(const LanefitModule *module, LanefitInitializer *initializers,
                                 size_t capacity);
/// The text for the assembler; may be empty.
const char *lanefitModuleAssembly(const LanefitModule *module);

// Graphs.

/// The fixed facts about a node.
typedef struct LanefitNode {
  LanefitValue first;           ///< The node's first result, which names it.
  uint32_t resultCount;         ///< How many results it has.
  LanefitOp op;                 ///< What it does.
  uint32_t flags;               ///< `LanefitFlag` bits.
  const LanefitValue *operands; ///< Immediates are not among them.
  size_t operandCount;          ///< How many.
  /// Its number, condition or type operand, a parameter's or callee's position, or the low bits
  /// of a constant.
  uint64_t immediate;
  LanefitValue origin; ///< The node that it came from, in the block that was first read or built.
  uint32_t line;       ///< Where that one was written; zero if it was built.
} LanefitNode;

/// What a memory or atomic node accesses, as `lanefit::MemAccess` describes it.
typedef struct LanefitAccess {
  LanefitType type;         ///< The type in memory.
  uint64_t align;           ///< In bytes; a power of two.
  uint32_t addressSpace;    ///< The space of the address.
  uint32_t scale;           ///< The bytes for one unit of a gather's index; zero stands for 1.
  uint32_t extension;       ///< The `LanefitFill` of an extending load.
  uint32_t indexing;        ///< 0 none, 1 pre-inc, 2 pre-dec, 3 post-inc, 4 post-dec.
  uint32_t ordering;        ///< 0 none, then unordered, monotonic, acquire, release, both, seq_cst.
  uint32_t failureOrdering; ///< Likewise, of a compare-and-swap that fails.
  bool isVolatile;          ///< Never merged, dropped or widened.
  bool nonTemporal;         ///< A hint to bypass caches.
  bool dereferenceable;     ///< The address cannot fault.
  bool invariant;           ///< The memory never changes.
  bool compressed;          ///< Enabled lanes lie side by side in memory.
  bool unsignedIndex;       ///< A narrow index is zero-extended.
} LanefitAccess;

/// A `FrameIndex` leaf.
typedef struct LanefitSlot {
  uint64_t size;  ///< In bytes; zero for a slot of a dump, whose size is not known.
  uint64_t align; ///< In bytes.
  int32_t index;  ///< Unique within a function.
  bool scalable;  ///< The size is multiplied by vscale.
} LanefitSlot;

/// When a slot is in use, as `lanefit::Lifetime` describes it.
typedef struct LanefitLifetime {
  uint32_t first; ///< Included.
  uint32_t last;  ///< Included.
} LanefitLifetime;

/// One parameter or result of a library routine.
typedef struct LanefitRoutineValue {
  LanefitType type;   ///< The type in the routine's own signature.
  uint32_t extension; ///< A `LanefitFill`: whether a C integer is signed or unsigned.
  uint32_t parts;     ///< The operands or results that carry it, low bits first.
  bool isResult;      ///< Results follow the parameters.
} LanefitRoutineValue;

/// Where a terminator may go.
typedef struct LanefitEdge {
  uint32_t block;           ///< A position in the function.
  const LanefitValue *args; ///< For its parameters; those of an `invoke` are for the last ones.
  size_t argCount;          ///< How many.
} LanefitEdge;

/// A value of a function.
typedef struct LanefitRef {
  LanefitValue value; ///< Its position in the graph of `block`; `LANEFIT_NO_VALUE` after an error.
  uint32_t block;     ///< It can be used there, and in each block that this one dominates.
} LanefitRef;

/// What a `call`, `invoke`, `tail_call` or `libcall` calls, and with what.
typedef struct LanefitCallInfo {
  uint32_t function;        ///< A position in the module, or else `LANEFIT_NO_FUNCTION`.
  LanefitValue address;     ///< What an indirect call goes through.
  const LanefitValue *args; ///< Without the arguments of an `invoke`'s edges.
  size_t argCount;          ///< How many.
  uint32_t fixedParams;     ///< How many of them the callee declares.
  bool isVariadic;          ///< Whether it takes more.
} LanefitCallInfo;

/// How a `memcpy`, `memmove` or `memset` accesses memory. All zeros are the defaults.
typedef struct LanefitBulkAccess {
  uint64_t align;              ///< Of the destination, in bytes.
  uint64_t sourceAlign;        ///< Of the source.
  uint32_t addressSpace;       ///< Of the destination, if its address is an integer.
  uint32_t sourceAddressSpace; ///< Of the source, likewise.
  bool isVolatile;             ///< Every byte is accessed, in accesses of any width.
  bool alwaysInline;           ///< It may not become a call, so its size must be a constant.
} LanefitBulkAccess;

/// Lists every node in an order fit for emitting code.
size_t lanefitGraphSchedule(const LanefitGraph *graph, LanefitValue *nodes, size_t capacity);
/// One more than the last value; no schedule is longer.
size_t lanefitGraphSize(const LanefitGraph *graph);
/// The type of a value.
LanefitType lanefitValueType(const LanefitGraph *graph, LanefitValue value);
/// The node that makes a value.
LanefitNode lanefitNode(const LanefitGraph *graph, LanefitValue value);
/// Writes the name of an opaque node, register or library routine, or all the text of a symbol.
size_t lanefitNodeName(const LanefitGraph *graph, LanefitValue node, char *text, size_t capacity);
/// Lists the bits of a constant, low word first.
size_t lanefitNodeConstant(const LanefitGraph *graph, LanefitValue node, uint64_t *words,
                           size_t capacity);
/// Lists the mask of a shuffle; -1 is an undefined lane.
size_t lanefitNodeMask(const LanefitGraph *graph, LanefitValue node, int32_t *mask,
                       size_t capacity);
/// The access of a memory or atomic node.
LanefitAccess lanefitNodeAccess(const LanefitGraph *graph, LanefitValue node);
/// The slot of a `FrameIndex` leaf.
LanefitSlot lanefitNodeSlot(const LanefitGraph *graph, LanefitValue node);
/// When that slot is in use.
LanefitLifetime lanefitNodeLifetime(const LanefitGraph *graph, LanefitValue node);
/// The share of a dump's register that a `Register` leaf stands for.
LanefitPart lanefitNodeRegisterPart(const LanefitGraph *graph, LanefitValue node);
/// Lists the signature of the routine that a `libcall` calls.
size_t lanefitNodeRoutine(const LanefitGraph *graph, LanefitValue node, LanefitRoutineValue *values,
                          size_t capacity);
/// Lists the edges of a terminator. The first is the taken one of a `branch`, the default of a
/// `switch`, and the one that an `invoke` takes if its call returns.
size_t lanefitNodeEdges(const LanefitGraph *graph, LanefitValue node, LanefitEdge *edges,
                        size_t capacity);
/// Lists the tag of each of those edges.
size_t lanefitNodeEdgeTags(const LanefitGraph *graph, LanefitValue node, uint64_t *tags,
                           size_t capacity);
/// Lists how often each is taken, relative to the others; zeros if that is unknown.
size_t lanefitNodeEdgeWeights(const LanefitGraph *graph, LanefitValue node, uint64_t *weights,
                              size_t capacity);
/// Lists the values of the cases of a `switch`, one for each edge after the first. Each takes as
/// many words as its type needs, low word first.
size_t lanefitNodeCases(const LanefitGraph *graph, LanefitValue node, uint64_t *words,
                        size_t capacity);
/// Describes a call or a `libcall` in a graph of `module`.
LanefitCallInfo lanefitNodeCall(const LanefitModule *module, const LanefitGraph *graph,
                                LanefitValue node);
/// Lists a parameter, without its name, for each argument of such a call.
size_t lanefitCallParams(const LanefitModule *module, const LanefitGraph *graph, LanefitValue node,
                         LanefitParam *params, size_t capacity);
/// Lists what its callee returns.
size_t lanefitCallResults(const LanefitModule *module, const LanefitGraph *graph, LanefitValue node,
                          LanefitParam *results, size_t capacity);
/// Attribute `index` of such a call, if `part` is `LANEFIT_WHOLE_CALL`, or else of one of its
/// parameters, after which its results are counted. Past the last one the name is NULL. An
/// attribute with a text writes that to `text`, and has its whole length for a number.
LanefitAttribute lanefitCallAttribute(const LanefitModule *module, const LanefitGraph *graph,
                                      LanefitValue node, uint32_t part, size_t index, char *text,
                                      size_t capacity);
/// The access of a `memcpy`, `memmove` or `memset`.
LanefitBulkAccess lanefitNodeBulk(const LanefitGraph *graph, LanefitValue node);
/// Writes the name of the global, function or external symbol whose address a `symbol` leaf is.
size_t lanefitNodeSymbol(const LanefitGraph *graph, LanefitValue node, char *text, size_t capacity);
/// The value of another block that a `shared` leaf reads; `LANEFIT_NO_VALUE` for any other node.
LanefitRef lanefitNodeShared(const LanefitModule *module, uint32_t function,
                             const LanefitGraph *graph, LanefitValue node);
/// Lists the values of a block that other blocks may read so.
size_t lanefitGraphShared(const LanefitGraph *graph, LanefitValue *values, size_t capacity);
/// The tag of the input node that a node was made for.
uint64_t lanefitNodeTag(const LanefitGraph *graph, LanefitValue node);
/// Writes the source location of that node.
size_t lanefitNodeLocation(const LanefitGraph *graph, LanefitValue node, char *text,
                           size_t capacity);

// Building. As with `lanefit::FunctionBuilder`, chains are threaded by the builder, and the first
// misuse is remembered until `lanefitBuilderFinish` returns it.

/// A node to be built. Leave zero what does not apply.
typedef struct LanefitNodeSpec {
  LanefitOp op;                ///< Zero for an opaque node.
  uint32_t flags;              ///< `LanefitFlag` bits.
  const LanefitType *results;  ///< A chain that the opcode gives may be left out.
  size_t resultCount;          ///< How many.
  const LanefitRef *operands;  ///< So may a chain that it takes.
  size_t operandCount;         ///< How many.
  uint64_t immediate;          ///< Its number, condition or type operand.
  const LanefitAccess *access; ///< For a memory or atomic node.
  const int32_t *mask;         ///< For a shuffle, an entry for each lane of the result.
  const char *name;            ///< For an opaque node.
} LanefitNodeSpec;

/// A call to be built. Leave zero what does not apply.
typedef struct LanefitCall {
  uint32_t function;         ///< The callee's position in the module, unless there is an address.
  const LanefitRef *address; ///< For an indirect call.
  const LanefitRef *args;    ///< What it passes.
  size_t argCount;           ///< How many.
  /// Describes each argument that no function of the module declares. It may be left out if none
  /// of those has an extension.
  const LanefitParam *params;
  size_t paramCount;           ///< How many.
  const LanefitParam *results; ///< What an indirect callee returns.
  size_t resultCount;          ///< How many.
  uint32_t fixedParams;        ///< How many parameters it declares, if it is variadic.
  bool isVariadic;             ///< Whether an indirect callee is.
} LanefitCall;

/// An edge to be built.
typedef struct LanefitSuccessor {
  uint32_t block;            ///< A position in the function.
  const LanefitRef *args;    ///< For its parameters.
  size_t argCount;           ///< How many.
  uint64_t tag;              ///< The host's.
  const uint64_t *caseWords; ///< For a case of a `switch`, its bits: low word first, zeros above.
  size_t caseWordCount;      ///< How many.
} LanefitSuccessor;

/// Starts a function for a module, which must outlive the builder.
LanefitError *lanefitBuilderCreate(LanefitModule *module, const LanefitSignature *signature,
                                   LanefitBuilder **builder);
/// Adds the function to the module, in the place of its declaration if there is one. `function`
/// may be NULL.
LanefitError *lanefitBuilderFinish(LanefitBuilder *builder, uint32_t *function);
/// Frees a builder, finished or not.
void lanefitBuilderDispose(LanefitBuilder *builder);
/// Lets callers pass more arguments than the function has parameters.
void lanefitBuilderSetVariadic(LanefitBuilder *builder);
/// Gives a tag to the nodes that are added from now on; zero for none.
void lanefitBuilderSetTag(LanefitBuilder *builder, uint64_t tag);
/// Gives them a source location, such as `blur.c:14:3`; NULL for none.
void lanefitBuilderSetLocation(LanefitBuilder *builder, const char *location);
/// Gives an attribute to the next call that is built from a `LanefitCall`. `part` is
/// `LANEFIT_WHOLE_CALL`, or a position among its `params` and then its `results`.
void lanefitBuilderAddCallAttribute(LanefitBuilder *builder, uint32_t part,
                                    const LanefitAttribute *attribute);
/// Gives a weight to each edge of the next terminator that is built from `LanefitSuccessor`s.
void lanefitBuilderSetWeights(LanefitBuilder *builder, const uint64_t *weights, size_t count);
/// Adds a block and gives its position. Nodes still go to the current block.
uint32_t lanefitBuildBlock(LanefitBuilder *builder, const char *name, const LanefitParam *params,
                           size_t count);
/// Makes a block the one that nodes go to.
void lanefitBuilderSetBlock(LanefitBuilder *builder, uint32_t block);
/// The type of a value.
LanefitType lanefitBuilderType(LanefitBuilder *builder, LanefitRef value);
/// A parameter of the current block.
LanefitRef lanefitBuildParam(LanefitBuilder *builder, uint32_t index);
/// The current block's chain so far.
LanefitRef lanefitBuildChain(LanefitBuilder *builder);
/// Result `index` of a node that has several.
LanefitRef lanefitBuildResult(LanefitBuilder *builder, LanefitRef node, uint32_t index);
/// An integer or float with these bits, low word first and zeros above; or a vector of it.
LanefitRef lanefitBuildConstant(LanefitBuilder *builder, LanefitType type, const uint64_t *words,
                                size_t count);
/// An integer, sign-extended or truncated to the type, or a vector of it.
LanefitRef lanefitBuildInteger(LanefitBuilder *builder, LanefitType type, int64_t value);
/// The float of a type that is nearest to `value`, or a vector of it.
LanefitRef lanefitBuildReal(LanefitBuilder *builder, LanefitType type, double value);
/// The address of a new stack slot.
LanefitRef lanefitBuildStackSlot(LanefitBuilder *builder, uint64_t bytes, uint64_t align);
/// The same for a slot that is in use only for a while.
LanefitRef lanefitBuildScopedSlot(LanefitBuilder *builder, uint64_t bytes, uint64_t align,
                                  LanefitLifetime lifetime);
/// The address of a symbol that is defined elsewhere.
LanefitRef lanefitBuildSymbol(LanefitBuilder *builder, LanefitType type, const char *name);
/// The address of a global or a function.
LanefitRef lanefitBuildGlobal(LanefitBuilder *builder, LanefitType type, const char *name);
/// A `memcpy` or `memmove` from the address `source`, or a `memset` to the low eight bits of
/// `source`. `access` may be NULL.
void lanefitBuildBulk(LanefitBuilder *builder, LanefitOp op, LanefitRef destination,
                      LanefitRef source, LanefitRef bytes, const LanefitBulkAccess *access);
/// A node of any opcode that has no call of its own here. The immediate of `fence` is an ordering,
/// numbered as in `LanefitAccess`, and that of `stack_alloc` an alignment.
LanefitRef lanefitBuildNode(LanefitBuilder *builder, const LanefitNodeSpec *node);
/// Calls a function of the module. The node has the callee's results, and then a chain.
LanefitRef lanefitBuildCall(LanefitBuilder *builder, uint32_t callee, const LanefitRef *args,
                            size_t count);
/// The same for any callee.
LanefitRef lanefitBuildAnyCall(LanefitBuilder *builder, const LanefitCall *call);
/// Ends the current block with a call that may unwind. Its results become the first parameters of
/// the `normal` block.
void lanefitBuildInvoke(LanefitBuilder *builder, const LanefitCall *call,
                        const LanefitSuccessor *normal, const LanefitSuccessor *unwind);
/// Ends the current block with a call whose callee returns in this function's place.
void lanefitBuildTailCall(LanefitBuilder *builder, const LanefitCall *call);
/// Ends the current block with a `jump`, `branch`, `switch` or `jump_indirect`. `operand` is the
/// condition, value or address, and a `jump` ignores it. Edges are in `lanefitNodeEdges`'s order.
void lanefitBuildEdges(LanefitBuilder *builder, LanefitOp op, LanefitRef operand,
                       const LanefitSuccessor *successors, size_t count);
/// Ends the current block with a jump.
void lanefitBuildJump(LanefitBuilder *builder, uint32_t block, const LanefitRef *args,
                      size_t count);
/// Ends the current block with a branch.
void lanefitBuildBranch(LanefitBuilder *builder, LanefitRef condition, uint32_t taken,
                        const LanefitRef *takenArgs, size_t takenCount, uint32_t notTaken,
                        const LanefitRef *notTakenArgs, size_t notTakenCount);
/// Ends the current block with a return.
void lanefitBuildReturn(LanefitBuilder *builder, const LanefitRef *values, size_t count);
/// Ends a block that is never reached.
void lanefitBuildUnreachable(LanefitBuilder *builder);

// Legalizing.

/// How to legalize. All zeros are the defaults.
typedef struct LanefitOptions {
  uint32_t maxLanes;       ///< In one vector.
  uint32_t maxIntegerBits; ///< In one integer.
  uint32_t maxNodes;       ///< Made while legalizing one block.
  bool keepSplatCasts;     ///< Do not fold casts of constant vectors first.
  bool keepWideFloats;     ///< Do not narrow float arithmetic first.
  bool keepShufflePhis;    ///< Do not narrow phis of shuffles first.
  bool trace;              ///< Record what `lanefitValueParts` and `lanefitRemarks` tell.
} LanefitOptions;

/// Every option; `lanefit::Options` describes them. `LanefitOptions` is a short form for setting
/// seven of them when a legalizer is made.
enum LanefitOption {
  LanefitOptionShareValues, ///< If not zero, the output may have `shared` leaves.
  LanefitOptionUnrollLimit, ///< Longer operations become loops. It starts at 1,000; 0 is off.
  LanefitOptionVScale,      ///< If not zero, scalable types become the fixed ones of this vscale.
  LanefitOptionMaxLanes,    ///< This and the next six are as the fields of `LanefitOptions`.
  LanefitOptionMaxIntegerBits,  ///< Likewise.
  LanefitOptionMaxNodes,        ///< Likewise.
  LanefitOptionKeepSplatCasts,  ///< Likewise.
  LanefitOptionKeepWideFloats,  ///< Likewise.
  LanefitOptionKeepShufflePhis, ///< Likewise.
  LanefitOptionTrace,           ///< Likewise.
  LanefitOptionKeepInline       ///< If not zero, `lanefitLegalize` adds no private functions.
};

/// A choice of the legalizer that makes slow code.
typedef struct LanefitRemark {
  uint32_t block;      ///< The position of the block.
  LanefitValue origin; ///< The input node that it was made for.
  uint32_t cost;       ///< 0 unrolled, 1 through the stack, 2 a library call, 3 a loop.
  const char *reason;  ///< Why.
} LanefitRemark;

/// The parts of one operand or result.
typedef struct LanefitParts {
  const LanefitPart *parts; ///< An operand's are in block 0 of the hook's builder.
  size_t count;             ///< None for a chain.
} LanefitParts;

/// A node that a hook may replace. All of it is borrowed until the hook returns.
typedef struct LanefitHookCall {
  const LanefitGraph *graph;    ///< The input block.
  LanefitValue node;            ///< The node there.
  const LanefitParts *operands; ///< One for each operand.
  size_t operandCount;          ///< How many.
  const LanefitParts *results;  ///< One for each result.
  size_t resultCount;           ///< How many.
  LanefitBuilder *builder;      ///< Takes the replacement; neither finish nor dispose of it.
  LanefitRef *replacement;      ///< To be filled with a value for each part of each result.
} LanefitHookCall;

/// Fills `replacement` and gives true, or declines with false. It must not unwind.
typedef bool (*LanefitHook)(void *context, const LanefitHookCall *call);

/// Makes a legalizer. `options` may be NULL.
LanefitError *lanefitLegalizerCreate(const LanefitTarget *target, const LanefitOptions *options,
                                     LanefitLegalizer **legalizer);
/// Sets a `LanefitOption`.
LanefitError *lanefitLegalizerSetOption(LanefitLegalizer *legalizer, uint32_t option,
                                        uint32_t value);
/// Offers `hook` each input node with this name that has `type`, if that is not zero, among its
/// results or operands. `context` is kept, and must outlive the legalizer's last run.
LanefitError *lanefitLegalizerAddHook(LanefitLegalizer *legalizer, const char *opcode,
                                      LanefitType type, LanefitHook hook, void *context);
/// Legalizes every function of a module into a new one, in which private functions may follow them.
LanefitError *lanefitLegalize(LanefitLegalizer *legalizer, const LanefitModule *input,
                              LanefitModule **output);
/// Legalizes one function into the same position of `output`, which starts as an empty module for
/// the legalizer's target. The other functions of `input` are declared there until their turn, and
/// one that is refused stays so. `input` may grow between calls, and each call copies the data that
/// `output` does not have yet.
LanefitError *lanefitLegalizeFunction(LanefitLegalizer *legalizer, const LanefitModule *input,
                                      uint32_t function, LanefitModule *output);
/// Frees a legalizer.
void lanefitLegalizerDispose(LanefitLegalizer *legalizer);
/// Lists the parts, in a traced output, of a value of the input.
size_t lanefitValueParts(const LanefitModule *output, uint32_t function, uint32_t block,
                         LanefitValue inputValue, LanefitPart *parts, size_t capacity);
/// Lists the output block that holds each of those parts. It is `block` unless a loop cut that.
size_t lanefitValuePartBlocks(const LanefitModule *output, uint32_t function, uint32_t block,
                              LanefitValue inputValue, uint32_t *blocks, size_t capacity);
/// Lists the costly choices in a function of a traced output.
size_t lanefitRemarks(const LanefitModule *output, uint32_t function, LanefitRemark *remarks,
                      size_t capacity);

// Helpers for code generators; lanefit/codegen.h has the details.

/// The memory for the stack slots of a function.
typedef struct LanefitFrame {
  uint64_t size;    ///< In bytes.
  uint64_t align;   ///< What its low end needs.
  size_t slotCount; ///< How many slots it holds.
} LanefitFrame;

/// Where a slot lies.
typedef struct LanefitSlotPlace {
  uint64_t offset; ///< From the low end of the frame.
  int32_t index;   ///< That of the `LanefitSlot`.
} LanefitSlotPlace;

/// A move between two places that the host has numbered.
typedef struct LanefitCopy {
  uint32_t to;   ///< The place that is written.
  uint32_t from; ///< The place that is read.
} LanefitCopy;

/// Lists, for each value, how many operands and roots name it.
size_t lanefitGraphUseCounts(const LanefitGraph *graph, uint32_t *counts, size_t capacity);
/// Lists the blocks that can be reached, in an order fit for emitting code.
size_t lanefitBlockOrder(const LanefitModule *module, uint32_t function, uint32_t *blocks,
                         size_t capacity);
/// Lists, for each block, an estimate of how many loops it lies in.
size_t lanefitLoopDepths(const LanefitModule *module, uint32_t function, uint32_t *depths,
                         size_t capacity);
/// Numbers the values of a function as variables, and finds where each is live.
LanefitError *lanefitLivenessCreate(const LanefitModule *module, uint32_t function,
                                    LanefitLiveness **liveness);
/// The variable of a value; `LANEFIT_NO_VALUE` if there is no such value.
uint32_t lanefitLivenessVariable(const LanefitLiveness *liveness, LanefitRef value);
/// The variable of a block's parameter, likewise.
uint32_t lanefitLivenessParam(const LanefitLiveness *liveness, uint32_t block, uint32_t index);
/// Lists the variables that are live into a block, or at its end.
size_t lanefitLiveVariables(const LanefitLiveness *liveness, uint32_t block, bool atEnd,
                            uint32_t *variables, size_t capacity);
/// Frees those facts.
void lanefitLivenessDispose(LanefitLiveness *liveness);
/// Lays out the slots of a function so that those with disjoint lifetimes share memory, and lists
/// their places by index.
LanefitError *lanefitLayOutFrame(const LanefitModule *module, uint32_t function, uint32_t vscale,
                                 LanefitFrame *frame, LanefitSlotPlace *places, size_t capacity);
/// Lists copies that run one after another, and do what `copies` do at once. Cycles go through
/// `spare`, so there are at most `count + count / 2`.
size_t lanefitOrderCopies(const LanefitCopy *copies, size_t count, uint32_t spare,
                          LanefitCopy *ordered, size_t capacity);

// Running.

/// A value or a stretch of memory, as text; `lanefit::Binding` gives the spellings.
typedef struct LanefitBinding {
  const char *name;  ///< A parameter, or memory such as `v4i32@0x1000`.
  const char *value; ///< Such as `7`, `1.5` or `1,2,3,4`.
} LanefitBinding;

/// What to run a function on. All zeros are the defaults.
typedef struct LanefitRunOptions {
  const LanefitBinding *inputs; ///< Inputs and memory that are not given here are zero.
  size_t inputCount;            ///< How many.
  uint64_t maxSteps;            ///< The most nodes that the run may take.
  uint32_t vscale;              ///< The factor of scalable vectors.
} LanefitRunOptions;

/// Runs a function in the interpreter. `options` may be NULL. A trap is no error.
LanefitError *lanefitRunCreate(const LanefitModule *module, uint32_t function,
                               const LanefitRunOptions *options, LanefitRun **result);
/// Lists what the function returned.
size_t lanefitRunResults(const LanefitRun *run, LanefitBinding *results, size_t capacity);
/// Lists each stretch of memory that it wrote, by address: `0x1000` and `01 02 ff`.
size_t lanefitRunWrites(const LanefitRun *run, LanefitBinding *writes, size_t capacity);
/// What its strict nodes raised, such as `overflow, inexact`.
const char *lanefitRunExceptions(const LanefitRun *run);
/// Why it stopped early; empty if it did not.
const char *lanefitRunTrap(const LanefitRun *run);
/// Frees a run.
void lanefitRunDispose(LanefitRun *run);

// Checking.

/// What a check found. A pass is evidence from tests, and only `lanefitProve` proves.
enum LanefitVerdict { LanefitPass, LanefitCounterexample, LanefitUndecided, LanefitProved };

/// Runs a function of both modules on the same inputs, and gives a `LanefitVerdict`. With zero
/// `trials`, the size of the graphs decides. If `report` is not NULL it receives the reason and
/// the counterexample; free it with `lanefitTextDispose`.
LanefitError *lanefitCheck(const LanefitModule *before, const LanefitModule *after,
                           uint32_t function, uint64_t seed, uint32_t trials, uint32_t *verdict,
                           char **report);

/// Gives an SMT-LIB script to a solver for at most so long. It returns all that the solver printed,
/// in text that stays valid until its next call, or NULL if none could be run. It must not unwind.
typedef const char *(*LanefitSolver)(void *context, const char *script, uint32_t milliseconds);

/// As `lanefitCheck`, and after a pass asks `solver` whether any input at all shows a difference.
/// Without a solver only equal formulas are proved. Zero `milliseconds` stands for ten seconds.
LanefitError *lanefitProve(const LanefitModule *before, const LanefitModule *after,
                           uint32_t function, LanefitSolver solver, void *context,
                           uint32_t milliseconds, uint32_t *verdict, char **report);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)
