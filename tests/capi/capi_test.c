// Uses the C API as a host in C would, through the shared library.
#include <lanefit/capi.h>

#include <stdio.h>
#include <string.h>

static int failures;
static LanefitTarget *dsp;

static void require(bool holds, const char *text, int line) {
  if (!holds) {
    fprintf(stderr, "capi_test.c:%d: %s\n", line, text);
    ++failures;
  }
}

/// Whether a call went as wanted: with no error, or with one that has these words.
static bool outcome(LanefitError *error, const char *words) {
  const bool wanted = words ? strstr(lanefitErrorMessage(error), words) != NULL : error == NULL;
  if (!wanted)
    fprintf(stderr, "the error is: %s\n", lanefitErrorMessage(error));
  lanefitErrorDispose(error);
  return wanted;
}

#define CHECK(condition) require(condition, #condition, __LINE__)
#define OK(call) CHECK(outcome(call, NULL))
#define FAILS(call, words) CHECK(outcome(call, words))

static bool is(const char *text, const char *wanted) { return text && strcmp(text, wanted) == 0; }

static LanefitType type(const char *name) { return lanefitType(dsp, name); }

static LanefitModule *readText(const char *text) {
  LanefitModule *module = NULL;
  OK(lanefitModuleRead(dsp, text, strlen(text), &module));
  return module;
}

static LanefitModule *legalize(const LanefitModule *input) {
  const LanefitOptions options = {.trace = true};
  LanefitLegalizer *legalizer = NULL;
  LanefitModule *output = NULL;
  OK(lanefitLegalizerCreate(dsp, &options, &legalizer));
  OK(lanefitLegalize(legalizer, input, &output));
  lanefitLegalizerDispose(legalizer);
  return output;
}

static uint32_t verdictOf(const LanefitModule *before, const LanefitModule *after) {
  uint32_t verdict = 0;
  char *report = NULL;
  OK(lanefitCheck(before, after, 0, 1, 0, &verdict, &report));
  CHECK(report && (verdict == LanefitPass || strlen(report) > 0));
  lanefitTextDispose(report);
  return verdict;
}

/// The first node with an opcode.
static LanefitNode find(const LanefitGraph *graph, const char *opcode) {
  for (LanefitValue value = 0; value < lanefitGraphSize(graph); ++value)
    if (lanefitNode(graph, value).op == lanefitOp(opcode))
      return lanefitNode(graph, value);
  require(false, opcode, __LINE__);
  return lanefitNode(NULL, 0);
}

static LanefitRef binary(LanefitBuilder *b, const char *opcode, LanefitRef x, LanefitRef y) {
  const LanefitType result = lanefitBuilderType(b, x);
  const LanefitRef operands[] = {x, y};
  const LanefitNodeSpec node = {lanefitOp(opcode), 0, &result, 1, operands, 2};
  return lanefitBuildNode(b, &node);
}

static void testTypesAndTargets(void) {
  char name[4];
  CHECK(lanefitTypeName(type("<17 x float>"), name, sizeof name) == 6 && is(name, "v17"));
  const LanefitTypeInfo info = lanefitTypeInfo(type("nxv2p1"));
  CHECK(info.kind == LanefitKindPointer && info.bits == 32 && info.lanes == 2 && info.scalable &&
        info.addressSpace == 1 && info.element == type("p1"));
  CHECK(type("v0i8") == 0 && lanefitOp("plus") == 0 && is(lanefitOpName(lanefitOp("add")), "add"));
  CHECK(is(lanefitConditionName(lanefitCondition("setult")), "setult"));
  CHECK(lanefitCondition("less") == UINT64_MAX);
  CHECK(lanefitBuiltinTarget(0, NULL, 0) > 0 && lanefitBuiltinTarget(1000, NULL, 0) == 0);
  CHECK(is(lanefitTargetInfo(dsp).name, "dsp64") && lanefitTargetInfo(dsp).stackAlign == 8);
  CHECK(strchr(lanefitVersion(), '.') != NULL);

  LanefitType next = 0;
  CHECK(is(lanefitTargetStep(dsp, type("i64"), &next), "expand-integer") && next == type("i32"));
  LanefitPart parts[3];
  CHECK(lanefitTargetParts(dsp, type("v9i16"), parts, 3) == 3);
  CHECK(parts[2].type == type("v4i16") && parts[2].firstLane == 8 && parts[2].lanes == 1);
  CHECK(lanefitTargetParts(dsp, type("nxv4i32"), parts, 3) == 0);

  const char json[] = "{\"version\": 1, \"extends\": \"dsp64\", \"endian\": \"big\"}";
  LanefitTarget *other = NULL;
  OK(lanefitTargetParse(json, strlen(json), &other));
  CHECK(lanefitTargetInfo(other).bigEndian);
  lanefitTargetDispose(other);
  FAILS(lanefitTargetLoad("dsp46", &other), "dsp46");
  CHECK(other == NULL);
}

/// `power(x, n)` calls itself while `n` is not zero.
static void buildPower(LanefitModule *module) {
  const LanefitParam params[] = {{"x", type("i96")}, {"n", type("i2")}};
  const LanefitSignature signature = {"power", params, 2, params, 1};
  uint32_t self = 9;
  LanefitBuilder *b = NULL;
  OK(lanefitModuleDeclare(module, &signature, &self));
  OK(lanefitBuilderCreate(module, &signature, &b));
  const uint32_t more = lanefitBuildBlock(b, "more", params, 2);
  const uint32_t done = lanefitBuildBlock(b, "done", NULL, 0);

  LanefitRef args[] = {lanefitBuildParam(b, 0), lanefitBuildParam(b, 1)};
  const LanefitType boolean = type("i1");
  const LanefitRef compared[] = {args[1], lanefitBuildInteger(b, type("i2"), 0)};
  const LanefitNodeSpec test = {lanefitOp("setcc"),       0, &boolean, 1, compared, 2,
                                lanefitCondition("setne")};
  lanefitBuildBranch(b, lanefitBuildNode(b, &test), more, args, 2, done, NULL, 0);

  lanefitBuilderSetBlock(b, more);
  args[0] = lanefitBuildParam(b, 0);
  args[1] = binary(b, "sub", lanefitBuildParam(b, 1), lanefitBuildInteger(b, type("i2"), 1));
  const LanefitRef product = binary(b, "mul", args[0], lanefitBuildCall(b, self, args, 2));
  lanefitBuildReturn(b, &product, 1);

  lanefitBuilderSetBlock(b, done);
  const uint64_t words[] = {1, 7};
  const LanefitRef start = lanefitBuildConstant(b, type("i96"), words, 2);
  lanefitBuildReturn(b, &start, 1);
  uint32_t position = 9;
  OK(lanefitBuilderFinish(b, &position));
  CHECK(self == 0 && position == 0 && lanefitFunctionCount(module) == 1);
  lanefitBuilderDispose(b);
}

static void testFunctions(void) {
  LanefitModule *input = NULL;
  OK(lanefitModuleCreate(dsp, &input));
  buildPower(input);
  const LanefitGraph *last = lanefitBlockGraph(input, 0, 2);
  uint64_t words[2] = {0};
  CHECK(lanefitNodeConstant(last, find(last, "Constant").first, words, 2) == 2 && words[1] == 7);

  LanefitModule *output = legalize(input);
  CHECK(verdictOf(input, output) == LanefitPass);
  CHECK(is(lanefitFunctionName(output, 0), "power") && lanefitBlockCount(output, 0) == 3);
  CHECK(is(lanefitBlockName(output, 0, 1), "more"));
  LanefitParam params[4];
  CHECK(lanefitFunctionResults(output, 0, params, 4) == 3);
  CHECK(lanefitBlockParams(output, 0, 1, params, 4) == 4);
  CHECK(params[2].part.whole == type("i96") && params[2].part.firstBit == 64);
  const LanefitGraph *entry = lanefitBlockGraph(output, 0, 0);
  LanefitEdge edges[2];
  CHECK(lanefitNodeEdges(entry, find(entry, "branch").first, edges, 2) == 2);
  CHECK(edges[0].block == 1 && edges[0].argCount == 4 && edges[1].block == 2);

  char *text = NULL;
  OK(lanefitModuleWrite(output, &text));
  LanefitModule *reread = readText(text ? text : "");
  CHECK(verdictOf(input, reread) == LanefitPass);
  lanefitTextDispose(text);
  lanefitModuleDispose(reread);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

static void testFramesAndRoutines(void) {
  const LanefitParam params[] = {{"x", type("i64")}, {"y", type("f64")}};
  const LanefitSignature signature = {"f", params, 1, params + 1, 1};
  LanefitModule *input = NULL;
  LanefitBuilder *b = NULL;
  OK(lanefitModuleCreate(dsp, &input));
  OK(lanefitBuilderCreate(input, &signature, &b));
  const LanefitRef stored[] = {lanefitBuildParam(b, 0), lanefitBuildStackSlot(b, 24, 8)};
  const LanefitAccess access = {.type = type("i64"), .align = 8, .isVolatile = true};
  lanefitBuildNode(
      b, &(LanefitNodeSpec){lanefitOp("store"), .operands = stored, 2, .access = &access});
  const LanefitRef converted = lanefitBuildNode(
      b, &(LanefitNodeSpec){lanefitOp("uint_to_fp"), 0, &params[1].type, 1, stored, 1});
  lanefitBuildReturn(b, &converted, 1);
  OK(lanefitBuilderFinish(b, NULL));
  lanefitBuilderDispose(b);

  LanefitModule *output = legalize(input);
  const LanefitGraph *graph = lanefitBlockGraph(output, 0, 0);
  const LanefitSlot slot = lanefitNodeSlot(graph, find(graph, "FrameIndex").first);
  CHECK(slot.size == 24 && slot.align == 8);
  const LanefitAccess half = lanefitNodeAccess(graph, find(graph, "store").first);
  CHECK(half.type == type("i32") && half.isVolatile);

  const LanefitNode call = find(graph, "libcall");
  char name[32];
  LanefitRoutineValue values[2];
  lanefitNodeName(graph, call.first, name, sizeof name);
  CHECK(is(name, "__floatundidf") && call.origin == converted.value);
  CHECK(lanefitNodeRoutine(graph, call.first, values, 2) == 2);
  CHECK(values[0].extension == LanefitFillZero && values[0].parts == 2 && !values[0].isResult);
  CHECK(values[1].type == type("f64") && values[1].isResult);

  LanefitPart parts[2];
  LanefitRemark remark = {0};
  CHECK(lanefitValueParts(output, 0, 0, converted.value, parts, 2) == 2);
  CHECK(parts[1].value == call.first + 1 && parts[1].firstBit == 32);
  CHECK(lanefitRemarks(output, 0, &remark, 1) == 1 && remark.cost == 2 && remark.reason);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

static void testShufflesAndOpaqueNodes(void) {
  const LanefitParam x = {"x", type("v2i32")};
  const int32_t mask[] = {3, -1};
  LanefitModule *module = NULL;
  LanefitBuilder *b = NULL;
  OK(lanefitModuleCreate(dsp, &module));
  OK(lanefitBuilderCreate(module, &(LanefitSignature){"f", &x, 1, &x, 1}, &b));
  const LanefitType results[] = {x.type, type("ch")};
  const LanefitRef inputs[] = {lanefitBuildChain(b), lanefitBuildSymbol(b, type("p0"), "port"),
                               lanefitBuildReal(b, type("f32"), 1.5)};
  const LanefitRef read =
      lanefitBuildNode(b, &(LanefitNodeSpec){0, 0, results, 2, inputs, 3, .name = "MyISD::IN"});
  CHECK(lanefitBuildResult(b, read, 1).value == lanefitBuildChain(b).value);
  const LanefitRef pair[] = {lanefitBuildParam(b, 0), read};
  const LanefitRef shuffled = lanefitBuildNode(
      b, &(LanefitNodeSpec){lanefitOp("vector_shuffle"), 0, results, 1, pair, 2, .mask = mask});
  lanefitBuildReturn(b, &shuffled, 1);
  OK(lanefitBuilderFinish(b, NULL));
  lanefitBuilderDispose(b);

  const LanefitGraph *graph = lanefitBlockGraph(module, 0, 0);
  int32_t lanes[2] = {0};
  char name[32];
  CHECK(lanefitNodeMask(graph, shuffled.value, lanes, 2) == 2 && lanes[0] == 3 && lanes[1] == -1);
  CHECK(lanefitNodeName(graph, read.value + 1, name, sizeof name) > 0 && is(name, "MyISD::IN"));
  CHECK(lanefitNodeName(graph, inputs[1].value, name, sizeof name) > 0 && strstr(name, "'port'"));
  CHECK(lanefitNode(graph, inputs[2].value).immediate == 0x3fc00000);
  lanefitModuleDispose(module);
}

static void testDumps(void) {
  LanefitModule *input = readText("t0: ch,glue = EntryToken\n"
                                  "t1: ch = CopyToReg t0, Register:i40 %1, Constant:i40<-2>\n");
  LanefitModule *output = legalize(input);
  const LanefitGraph *graph = lanefitBlockGraph(output, 0, 0);
  const LanefitPart part = lanefitNodeRegisterPart(graph, find(graph, "Register").first);
  CHECK(part.whole == type("i40") && part.type == type("i32") && part.bits == 32);
  CHECK(find(graph, "CopyToReg").line == 2 && verdictOf(input, output) == LanefitPass);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

/// Applies the opcode that `context` names part by part, or declines if there is none.
static bool partByPart(void *context, const LanefitHookCall *call) {
  for (size_t i = 0; context && i < call->results[0].count; ++i)
    call->replacement[i] =
        binary(call->builder, context, (LanefitRef){call->operands[0].parts[i].value, 0},
               (LanefitRef){call->operands[1].parts[i].value, 0});
  return context != NULL;
}

#define APPLYING(node)                                                                             \
  "function @f(x: v9i16, y: v9i16) -> (v9i16) {\nentry:\n t0: ch = EntryToken\n"                   \
  " z: v9i16 = " node " x, y\n r: ch = return t0, z\n}\n"

static void testHooks(void) {
  LanefitModule *input = readText(APPLYING("MyISD::DIFF"));
  LanefitModule *meaning = readText(APPLYING("sub"));
  LanefitModule *other = readText(APPLYING("add"));
  LanefitModule *output = NULL;
  LanefitLegalizer *legalizer = NULL;
  OK(lanefitLegalizerCreate(dsp, NULL, &legalizer));
  OK(lanefitLegalizerAddHook(legalizer, "MyISD::DIFF", 0, partByPart, NULL));
  FAILS(lanefitLegalize(legalizer, input, &output), "MyISD::DIFF");
  OK(lanefitLegalizerAddHook(legalizer, "add", 0, partByPart, "plus"));
  FAILS(lanefitLegalize(legalizer, other, &output), "known opcode");
  OK(lanefitLegalizerAddHook(legalizer, "MyISD::DIFF", type("v9i16"), partByPart, "sub"));
  OK(lanefitLegalize(legalizer, input, &output));
  CHECK(verdictOf(meaning, output) == LanefitPass);
  CHECK(verdictOf(other, output) == LanefitCounterexample);
  lanefitLegalizerDispose(legalizer);
  lanefitModuleDispose(output);
  lanefitModuleDispose(other);
  lanefitModuleDispose(meaning);
  lanefitModuleDispose(input);
}

/// `pick(x)` gives 7 for 3, and `x + x` otherwise, which it computes in its first block.
static void buildPick(LanefitModule *module) {
  const LanefitParam x = {"x", type("i64")};
  LanefitBuilder *b = NULL;
  OK(lanefitBuilderCreate(module, &(LanefitSignature){"pick", &x, 1, &x, 1}, &b));
  const uint64_t three = 3;
  const LanefitSuccessor edges[] = {{lanefitBuildBlock(b, "other", NULL, 0)},
                                    {lanefitBuildBlock(b, "three", NULL, 0), .tag = 8, &three, 1}};
  lanefitBuilderSetTag(b, 5);
  lanefitBuilderSetLocation(b, "pick.c:2");
  const LanefitRef results[] = {binary(b, "add", lanefitBuildParam(b, 0), lanefitBuildParam(b, 0)),
                                lanefitBuildInteger(b, x.type, 7)};
  lanefitBuildEdges(b, lanefitOp("switch"), lanefitBuildParam(b, 0), edges, 2);
  for (int i = 0; i < 2; ++i) {
    lanefitBuilderSetBlock(b, edges[i].block);
    lanefitBuildReturn(b, &results[i], 1);
  }
  OK(lanefitBuilderFinish(b, NULL));
  lanefitBuilderDispose(b);
}

static bool gives(const LanefitModule *module, uint32_t function, const char *x, const char *sum) {
  const LanefitBinding input = {"x", x};
  LanefitBinding results[2] = {{0}};
  LanefitRun *run = NULL;
  OK(lanefitRunCreate(module, function, &(LanefitRunOptions){&input, 1}, &run));
  const bool right = lanefitRunResults(run, results, 2) == 1 && is(results[0].value, sum) &&
                     is(lanefitRunTrap(run), "") && lanefitRunWrites(run, NULL, 0) == 0;
  lanefitRunDispose(run);
  return right;
}

static void testOneFunctionAtATime(void) {
  LanefitModule *input = readText("function @bad(x: i64) {\n t: ch = MyISD::ODD [tag=4] x\n"
                                  " return\n}\n");
  LanefitModule *output = NULL;
  LanefitLegalizer *legalizer = NULL;
  OK(lanefitModuleCreate(dsp, &output));
  OK(lanefitLegalizerCreate(dsp, NULL, &legalizer));
  LanefitError *error = lanefitLegalizeFunction(legalizer, input, 0, output);
  CHECK(lanefitErrorTag(error) == 4);
  FAILS(error, "in function 'bad'");
  CHECK(lanefitBlockCount(output, 0) == 0 && lanefitBlockParams(output, 0, 0, NULL, 0) == 2);

  buildPick(input);
  const LanefitGraph *entry = lanefitBlockGraph(input, 1, 0);
  uint64_t words[2] = {0};
  CHECK(lanefitNodeCases(entry, find(entry, "switch").first, words, 2) == 1 && words[0] == 3);
  OK(lanefitModuleSetTag(input, (LanefitPlace){LanefitPlaceParam, 1, 0, 0}, 6));
  OK(lanefitLegalizeFunction(legalizer, input, 1, output));
  CHECK(gives(output, 1, "3", "7") && gives(output, 1, "4", "8"));
  CHECK(lanefitModuleTag(output, (LanefitPlace){LanefitPlaceParam, 1, 0, 1}) == 6);
  CHECK(lanefitBlockParams(output, 1, 1, NULL, 0) == 2);

  OK(lanefitLegalizerSetOption(legalizer, LanefitOptionShareValues, 1));
  OK(lanefitLegalizeFunction(legalizer, input, 1, output));
  entry = lanefitBlockGraph(output, 1, 0);
  const LanefitGraph *other = lanefitBlockGraph(output, 1, 1);
  const LanefitRef shared = lanefitNodeShared(output, 1, other, find(other, "shared").first);
  char text[16];
  CHECK(shared.block == 0 && lanefitNodeTag(entry, shared.value) == 5);
  CHECK(lanefitNodeLocation(entry, shared.value, text, sizeof text) > 0 && is(text, "pick.c:2"));
  CHECK(lanefitGraphShared(entry, NULL, 0) == 2 && lanefitBlockOrigin(output, 1, 1) == 1);
  CHECK(lanefitNodeEdgeTags(entry, find(entry, "branch").first, words, 2) == 2 && words[0] == 8);

  char *json = NULL;
  OK(lanefitModuleWriteJson(output, &json));
  CHECK(json && strstr(json, "\"name\":\"pick\"") && strstr(json, "\"op\":\"shared\""));
  lanefitTextDispose(json);
  lanefitModuleDropBody(output, 1);
  CHECK(lanefitBlockCount(output, 1) == 0);
  FAILS(lanefitLegalizeFunction(legalizer, input, 1, input), "a module of its own");
  lanefitLegalizerDispose(legalizer);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

static void testCallsAndBytes(void) {
  const LanefitParam params[] = {{"p", type("p0")}, {"x", type("i64")}};
  LanefitModule *input = NULL;
  LanefitBuilder *b = NULL;
  OK(lanefitModuleCreate(dsp, &input));
  OK(lanefitModuleDeclareVariadic(input, &(LanefitSignature){"print", params, 1}, NULL));
  OK(lanefitBuilderCreate(input, &(LanefitSignature){"f", params, 2}, &b));
  const LanefitRef args[] = {lanefitBuildGlobal(b, type("p0"), "format"), lanefitBuildParam(b, 1)};
  const LanefitRef pointer = lanefitBuildParam(b, 0);
  lanefitBuildBulk(b, lanefitOp("memmove"), pointer, args[0], args[1],
                   &(LanefitBulkAccess){.align = 4});
  lanefitBuildAnyCall(b, &(LanefitCall){.function = 0, .args = args, 2});
  const LanefitSuccessor next = {lanefitBuildBlock(b, "next", NULL, 0)};
  lanefitBuildInvoke(b, &(LanefitCall){.address = &pointer}, &next, &next);
  lanefitBuilderSetBlock(b, next.block);
  lanefitBuildTailCall(b, &(LanefitCall){.address = &pointer, args, 2, .isVariadic = true});
  OK(lanefitBuilderFinish(b, NULL));
  lanefitBuilderDispose(b);
  const LanefitGraph *graph = lanefitBlockGraph(input, 1, 0);
  CHECK(lanefitNodeBulk(graph, find(graph, "memmove").first).align == 4);

  LanefitModule *output = legalize(input);
  graph = lanefitBlockGraph(output, 1, 0);
  const LanefitValue call = find(graph, "call").first;
  const LanefitCallInfo direct = lanefitNodeCall(output, graph, call);
  LanefitParam passed[3];
  char name[16];
  CHECK(lanefitFunctionIsVariadic(output, 0) && !lanefitFunctionIsVariadic(output, 1));
  CHECK(direct.function == 0 && direct.isVariadic && direct.fixedParams == 1);
  CHECK(lanefitCallParams(output, graph, call, passed, 3) == 3 && passed[2].part.firstBit == 32);
  CHECK(lanefitCallResults(output, graph, call, NULL, 0) == 0 && direct.argCount == 3);
  CHECK(direct.args && lanefitNodeSymbol(graph, direct.args[0], name, sizeof name) > 0 &&
        is(name, "format"));
  CHECK(lanefitNodeCall(output, graph, find(graph, "invoke").first).function ==
        LANEFIT_NO_FUNCTION);
  CHECK(lanefitTargetHas(dsp, lanefitOp("add"), 0, type("i32")));
  CHECK(!lanefitTargetHas(dsp, lanefitOp("add"), 0, type("i64")));
  CHECK(!lanefitTargetHas(dsp, lanefitOp("switch"), 0, type("i32")));
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

/// Stands for a solver that cannot be started, and counts the scripts that it is given.
static const char *missingSolver(void *context, const char *script, uint32_t milliseconds) {
  *(int *)context += strstr(script, "(check-sat") != NULL && milliseconds > 0;
  return NULL;
}

static void testProofsAndKnownVScale(void) {
  LanefitModule *input = readText(APPLYING("xor"));
  LanefitModule *output = legalize(input);
  uint32_t verdict = 0;
  OK(lanefitProve(input, output, 0, NULL, NULL, 0, &verdict, NULL));
  CHECK(verdict == LanefitProved);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);

  input = readText("function @f(x: nxv1i64) -> nxv1i64 {\n y: nxv1i64 = mul x, x\n return y\n}\n");
  LanefitLegalizer *legalizer = NULL;
  int scripts = 0;
  OK(lanefitLegalizerCreate(dsp, NULL, &legalizer));
  OK(lanefitLegalizerSetOption(legalizer, LanefitOptionVScale, 2));
  OK(lanefitLegalize(legalizer, input, &output));
  CHECK(verdictOf(input, output) == LanefitPass);
  OK(lanefitProve(input, output, 0, missingSolver, &scripts, 0, &verdict, NULL));
  CHECK(verdict == LanefitPass && scripts > 0);
  lanefitLegalizerDispose(legalizer);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

static void testPrivateFunctions(void) {
  LanefitModule *input =
      readText("function @f(x: i256) -> i256 {\n y: i256 = mul x, x\n z: i256 = mul x, y\n"
               " return z\n}\n");
  LanefitModule *output = legalize(input);
  CHECK(lanefitFunctionCount(output) == 2 && gives(output, 0, "3", "27"));
  lanefitModuleDispose(output);
  LanefitLegalizer *legalizer = NULL;
  OK(lanefitLegalizerCreate(dsp, NULL, &legalizer));
  OK(lanefitLegalizerSetOption(legalizer, LanefitOptionKeepInline, 1));
  OK(lanefitLegalize(legalizer, input, &output));
  CHECK(lanefitFunctionCount(output) == 1);
  lanefitLegalizerDispose(legalizer);
  lanefitModuleDispose(output);
  lanefitModuleDispose(input);
}

static void testMisuse(void) {
  LanefitModule *module = NULL;
  LanefitError *error = lanefitModuleRead(dsp, APPLYING("fadd"), strlen(APPLYING("fadd")), &module);
  CHECK(lanefitErrorLine(error) == 4 && lanefitErrorColumn(error) > 0 && !module);
  FAILS(error, "fadd");
  FAILS(lanefitModuleCreate(NULL, &module), "NULL");
  FAILS(lanefitModuleCreate(dsp, NULL), "NULL");

  module = readText(APPLYING("add"));
  const LanefitGraph *graph = lanefitBlockGraph(module, 0, 0);
  CHECK(!lanefitBlockGraph(module, 0, 1) && !lanefitFunctionName(module, 1));
  CHECK(lanefitNode(graph, 1000).op == 0 && lanefitNodeAccess(graph, 0).type == 0);
  CHECK(lanefitNodeMask(graph, 0, NULL, 0) == 0 && lanefitRemarks(module, 0, NULL, 0) == 0);
  uint32_t verdict = 0;
  FAILS(lanefitCheck(module, module, 1, 0, 0, &verdict, NULL), "out of range");

  const LanefitOptions narrow = {.maxLanes = 8};
  LanefitLegalizer *legalizer = NULL;
  LanefitModule *output = NULL;
  OK(lanefitLegalizerCreate(dsp, &narrow, &legalizer));
  FAILS(lanefitLegalize(legalizer, module, &output), "limit");
  lanefitLegalizerDispose(legalizer);

  LanefitBuilder *b = NULL;
  OK(lanefitBuilderCreate(module, &(LanefitSignature){"f"}, &b));
  lanefitBuildUnreachable(b);
  FAILS(lanefitBuilderFinish(b, NULL), "already");
  lanefitBuilderDispose(b);
  OK(lanefitBuilderCreate(module, &(LanefitSignature){"g"}, &b));
  CHECK(lanefitBuildInteger(b, 15, 1).value == LANEFIT_NO_VALUE);
  lanefitBuildReturn(b, NULL, 0);
  FAILS(lanefitBuilderFinish(b, NULL), "stands for a type");
  lanefitBuilderDispose(b);
  OK(lanefitBuilderCreate(module, &(LanefitSignature){"g"}, &b));
  const LanefitType word = type("i32");
  lanefitBuildNode(b, &(LanefitNodeSpec){0, 0, &word, 1, .immediate = 3, .name = "MyISD::IN"});
  FAILS(lanefitBuilderFinish(b, NULL), "an opaque node has no immediate");
  lanefitBuilderDispose(b);
  CHECK(lanefitFunctionCount(module) == 1);
  lanefitModuleDispose(module);
}

static void testWholeModule(void) {
  LanefitModule *module = NULL;
  OK(lanefitModuleCreate(dsp, &module));
  const LanefitGlobal answer = {"answer", 4, (const uint8_t[]){42}, 1};
  const LanefitRelocation toAnswer = {.symbol = "same", .size = 4};
  OK(lanefitModuleAddGlobal(module, &answer, NULL, 0, NULL));
  FAILS(lanefitModuleAddGlobal(module, &answer, NULL, 0, NULL), "already");
  FAILS(lanefitModuleAddGlobal(module, &(LanefitGlobal){"where", 2}, &toAnswer, 1, NULL), "inside");
  OK(lanefitModuleAddGlobal(module, &(LanefitGlobal){"where", 4}, &toAnswer, 1, NULL));
  OK(lanefitModuleAddAlias(module, &(LanefitAlias){"same", "answer"}, NULL));
  FAILS(lanefitModuleAddAlias(module, &(LanefitAlias){"loop", "loop"}, NULL), "itself");
  OK(lanefitModuleAddInitializer(module, &(LanefitInitializer){"end", 7, true}));
  OK(lanefitModuleAddAssembly(module, "nop"));
  const LanefitPlace second = {LanefitPlaceGlobal, .index = 1};
  OK(lanefitModuleAddAttribute(module, second, &(LanefitAttribute){"section", 0, ".own"}));
  FAILS(lanefitModuleAddAttribute(module, second, &(LanefitAttribute){"tail"}), "cannot stand");

  LanefitBuilder *b = NULL;
  const LanefitType word = type("i32"), pointer = type("p0");
  OK(lanefitBuilderCreate(module, &(LanefitSignature){"f", NULL, 0, &(LanefitParam){0, word}, 1},
                          &b));
  LanefitRef value = lanefitBuildGlobal(b, pointer, "where");
  for (int i = 0; i < 2; ++i) {
    const LanefitAccess access = {i == 0 ? pointer : word, 4};
    const LanefitRef address = value;
    value = lanefitBuildNode(b, &(LanefitNodeSpec){lanefitOp("load"), 0, &access.type, 1, &address,
                                                   1, .access = &access});
  }
  const LanefitRef slot = lanefitBuildScopedSlot(b, 8, 4, (LanefitLifetime){2, 3});
  const LanefitRef callee = lanefitBuildGlobal(b, pointer, "outside");
  lanefitBuilderAddCallAttribute(b, 0, &(LanefitAttribute){"sret", 8});
  lanefitBuilderAddCallAttribute(b, LANEFIT_WHOLE_CALL,
                                 &(LanefitAttribute){"convention", 0, "own"});
  const LanefitRef call =
      lanefitBuildAnyCall(b, &(LanefitCall){0, &callee, &slot, 1, &(LanefitParam){0, pointer}, 1});
  const LanefitSuccessor edges[] = {{lanefitBuildBlock(b, "done", NULL, 0)}, {1}};
  lanefitBuilderSetWeights(b, (const uint64_t[]){5, 6}, 2);
  lanefitBuildEdges(b, lanefitOp("branch"), lanefitBuildInteger(b, type("i1"), 1), edges, 2);
  lanefitBuilderSetBlock(b, 1);
  lanefitBuildReturn(b, &value, 1);
  OK(lanefitBuilderFinish(b, NULL));
  lanefitBuilderDispose(b);

  const LanefitGraph *graph = lanefitBlockGraph(module, 0, 0);
  char text[8];
  uint64_t weights[2];
  CHECK(lanefitCallAttribute(module, graph, call.value, 0, 0, text, sizeof text).number == 8);
  CHECK(is(lanefitCallAttribute(module, graph, call.value, LANEFIT_WHOLE_CALL, 0, text, sizeof text)
               .text,
           "own"));
  CHECK(!lanefitCallAttribute(module, graph, call.value, 0, 1, text, sizeof text).name);
  CHECK(lanefitNodeLifetime(graph, slot.value).last == 3);
  CHECK(lanefitNodeEdgeWeights(graph, lanefitGraphSize(graph) - 1, weights, 2) == 2 &&
        weights[1] == 6);

  LanefitModule *output = legalize(module);
  LanefitGlobal globals[2];
  LanefitRelocation relocation;
  LanefitAttribute attribute;
  LanefitAlias alias;
  LanefitInitializer routine;
  CHECK(lanefitModuleGlobals(output, globals, 2) == 2 && globals[0].bytes[0] == 42);
  CHECK(lanefitGlobalRelocations(output, 1, &relocation, 1) == 1 && is(relocation.symbol, "same"));
  CHECK(lanefitModuleAttributes(output, second, &attribute, 1) == 1 && is(attribute.text, ".own"));
  CHECK(lanefitModuleAliases(output, &alias, 1) == 1 && is(alias.target, "answer"));
  CHECK(lanefitModuleInitializers(output, &routine, 1) == 1 && routine.isDestructor);
  CHECK(is(lanefitModuleAssembly(output), "nop"));
  LanefitRun *run = NULL;
  LanefitBinding results[4];
  OK(lanefitRunCreate(output, 0, NULL, &run));
  const size_t count = lanefitRunResults(run, results, 4);
  CHECK(count == 3 && is(results[2].value, "42"));
  lanefitRunDispose(run);
  lanefitModuleDispose(output);
  lanefitModuleDispose(module);
}

static void testHelpers(void) {
  const char *text = "function @f(x: i32) -> i32 {\n"
                     "  store x, FrameIndex:p0<4> [size 6, align 4]\n  jump last\n"
                     "last:\n  return x\n}";
  LanefitModule *module = NULL;
  OK(lanefitModuleReadShared(dsp, text, strlen(text), &module));
  uint32_t list[16];
  CHECK(lanefitBlockOrder(module, 0, list, 16) == 2 && list[1] == 1);
  CHECK(lanefitLoopDepths(module, 0, list, 16) == 2 && list[1] == 0);
  const LanefitGraph *graph = lanefitBlockGraph(module, 0, 0);
  LanefitValue x = 0;
  lanefitGraphShared(graph, &x, 1);
  CHECK(lanefitGraphUseCounts(graph, list, 16) == lanefitGraphSize(graph) && list[x] == 2);

  LanefitLiveness *liveness = NULL;
  OK(lanefitLivenessCreate(module, 0, &liveness));
  CHECK(lanefitLiveVariables(liveness, 0, true, list, 16) == 1);
  CHECK(list[0] == lanefitLivenessParam(liveness, 0, 0));
  CHECK(list[0] == lanefitLivenessVariable(liveness, (LanefitRef){x, 0}));
  CHECK(lanefitLivenessParam(liveness, 1, 0) == LANEFIT_NO_VALUE);
  lanefitLivenessDispose(liveness);

  LanefitFrame frame;
  LanefitSlotPlace place;
  OK(lanefitLayOutFrame(module, 0, 1, &frame, &place, 1));
  CHECK(frame.size == 8 && frame.slotCount == 1 && place.index == 4);
  LanefitCopy ordered[3];
  CHECK(lanefitOrderCopies((const LanefitCopy[]){{1, 2}, {2, 1}}, 2, 9, ordered, 3) == 3);
  CHECK(ordered[0].to == 9 && ordered[2].from == 9);
  lanefitModuleDispose(module);
}

int main(void) {
  OK(lanefitTargetLoad("dsp64", &dsp));
  testTypesAndTargets();
  testFunctions();
  testFramesAndRoutines();
  testShufflesAndOpaqueNodes();
  testDumps();
  testHooks();
  testOneFunctionAtATime();
  testCallsAndBytes();
  testProofsAndKnownVScale();
  testPrivateFunctions();
  testMisuse();
  testWholeModule();
  testHelpers();
  lanefitTargetDispose(dsp);
  return failures != 0;
}
