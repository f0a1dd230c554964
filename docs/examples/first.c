// Builds a function on a type that the target lacks, legalizes it, and lists its nodes.
#include <lanefit/capi.h>

#include <stdio.h>
#include <stdlib.h>

static void orExit(LanefitError *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", lanefitErrorMessage(error));
  lanefitErrorDispose(error);
  exit(1);
}

static void buildSquare(LanefitModule *module, LanefitType type) {
  const LanefitParam x = {.name = "x", .type = type};
  const LanefitSignature signature = {"square", &x, 1, &x, 1};
  LanefitBuilder *b = NULL;
  orExit(lanefitBuilderCreate(module, &signature, &b));
  const LanefitRef operands[] = {lanefitBuildParam(b, 0), lanefitBuildParam(b, 0)};
  const LanefitNodeSpec multiply = {.op = lanefitOp("fmul"),
                                    .results = &type,
                                    .resultCount = 1,
                                    .operands = operands,
                                    .operandCount = 2};
  const LanefitRef product = lanefitBuildNode(b, &multiply);
  lanefitBuildReturn(b, &product, 1);
  orExit(lanefitBuilderFinish(b, NULL));
  lanefitBuilderDispose(b);
}

static void listNodes(const LanefitGraph *graph) {
  const size_t capacity = lanefitGraphSize(graph);
  LanefitValue *order = calloc(capacity, sizeof *order);
  const size_t count = order ? lanefitGraphSchedule(graph, order, capacity) : 0;
  for (size_t i = 0; i < count; ++i) {
    char type[32];
    lanefitTypeName(lanefitValueType(graph, order[i]), type, sizeof type);
    printf("%s %s\n", lanefitOpName(lanefitNode(graph, order[i]).op), type);
  }
  free(order);
}

int main(void) {
  LanefitTarget *target = NULL;
  LanefitModule *input = NULL;
  LanefitModule *output = NULL;
  LanefitLegalizer *legalizer = NULL;
  orExit(lanefitTargetLoad("aarch64-neon", &target));
  orExit(lanefitModuleCreate(target, &input));
  buildSquare(input, lanefitType(target, "v6f32"));
  orExit(lanefitLegalizerCreate(target, NULL, &legalizer));
  orExit(lanefitLegalize(legalizer, input, &output));
  listNodes(lanefitBlockGraph(output, 0, 0));

  lanefitModuleDispose(output);
  lanefitLegalizerDispose(legalizer);
  lanefitModuleDispose(input);
  lanefitTargetDispose(target);
  return 0;
}
