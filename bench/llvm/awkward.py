"""Generates functions of LLVM IR that compute in types which few machines have.

Each loads three values, applies two operations, and ends in a cast, a reduction, a move of lanes
or a masked store. None needs a math library. Intrinsics are spelled without their type suffixes,
which LLVM 21 and later accept.
"""

import random
from dataclasses import dataclass

INTEGERS = ["i1", "i3", "i8", "i12", "i16", "i32", "i40", "i64", "i96", "i128"]
FLOATS = ["half", "bfloat", "float", "double"]
LENGTHS = [0, 1, 2, 3, 4, 5, 6, 8, 10, 14]  # Zero stands for a scalar.

INTEGER_INSTRUCTIONS = "add sub mul and or xor shl lshr ashr udiv sdiv urem srem".split()
FLOAT_INSTRUCTIONS = "fadd fsub fmul fdiv".split()
# By name, the number of operands.
INTEGER_INTRINSICS = {"ctpop": 1, "bitreverse": 1, "smin": 2, "umax": 2, "sadd.sat": 2,
                      "usub.sat": 2, "ushl.sat": 2, "fshl": 3, "fshr": 3}
FLOAT_INTRINSICS = {"fabs": 1, "sqrt": 1, "floor": 1, "roundeven": 1, "copysign": 2, "minnum": 2,
                    "maximum": 2, "fma": 3}


@dataclass(frozen=True)
class Type:
    element: str
    lanes: int

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def is_float(self) -> bool:
        return self.element in FLOATS

    @property
    def bits(self) -> int:
        return {"float": 32, "double": 64}.get(self.element, 16) if self.is_float else int(
            self.element[1:])

    def of(self, element: str) -> "Type":
        return Type(element, self.lanes)


class Body:
    """The instructions of one function, whose parameters are %out, %a, %b and %c."""

    def __init__(self, chance: random.Random, pointer: str):
        self.chance = chance
        self.pointer = pointer
        self.lines: list[str] = []
        self.type = Type(chance.choice(chance.choice([INTEGERS, INTEGERS, FLOATS])),
                         chance.choice(LENGTHS))
        self.values = [self.load(self.type, name) for name in "abc"]
        for _ in range(2):
            self.values.insert(0, self.operation())
        endings = [self.cast, self.choice]
        if self.type.lanes:
            endings += [self.reduction, self.shuffle, self.lane, self.masked_store]
        chance.choice(endings)(self.values[0], self.values[1])

    def emit(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def load(self, type: Type, parameter: str) -> str:
        return self.emit(f"load {type}, {self.pointer} %{parameter}, align 16")

    def store(self, type: Type, value: str) -> None:
        self.lines.append(f"store {type} {value}, {self.pointer} %out, align 16")

    def operation(self) -> str:
        type = self.type
        if self.chance.random() < 0.5:
            name = self.chance.choice(FLOAT_INSTRUCTIONS if type.is_float else INTEGER_INSTRUCTIONS)
            return self.emit(f"{name} {type} {self.values[0]}, {self.values[-1]}")
        intrinsics = FLOAT_INTRINSICS if type.is_float else INTEGER_INTRINSICS
        name = self.chance.choice(list(intrinsics))
        operands = ", ".join(f"{type} {value}" for value in self.values[:intrinsics[name]])
        return self.emit(f"call {type} @llvm.{name}({operands})")

    def compare(self, x: str, y: str) -> str:
        conditions = ["fcmp olt", "fcmp une"] if self.type.is_float else ["icmp slt", "icmp ne"]
        return self.emit(f"{self.chance.choice(conditions)} {self.type} {x}, {y}")

    def cast(self, x: str, _: str) -> None:
        source = self.type
        others = [source.of(element) for element in INTEGERS + FLOATS]
        result = self.chance.choice([other for other in others if other.bits != source.bits])
        if source.is_float != result.is_float:
            names = ["fptosi", "fptoui"] if source.is_float else ["sitofp", "uitofp"]
        elif result.bits > source.bits:
            names = ["fpext"] if source.is_float else ["sext", "zext"]
        else:
            names = ["fptrunc"] if source.is_float else ["trunc"]
        self.store(result, self.emit(f"{self.chance.choice(names)} {source} {x} to {result}"))

    def choice(self, x: str, y: str) -> None:
        type = self.type
        mask = self.compare(x, self.values[-2])
        self.store(type, self.emit(f"select {type.of('i1')} {mask}, {type} {x}, {type} {y}"))

    def reduction(self, x: str, _: str) -> None:
        lane = Type(self.type.element, 0)
        name = self.chance.choice(["fmin", "fmax"] if lane.is_float else ["add", "xor", "smax"])
        self.store(lane, self.emit(f"call {lane} @llvm.vector.reduce.{name}({self.type} {x})"))

    def shuffle(self, x: str, y: str) -> None:
        type = self.type
        result = Type(type.element, self.chance.choice(LENGTHS[1:]))
        lanes = ", ".join(f"i32 {self.chance.randrange(2 * type.lanes)}"
                          for _ in range(result.lanes))
        self.store(result,
                   self.emit(f"shufflevector {type} {x}, {type} {y}, {result.of('i32')} <{lanes}>"))

    def lane(self, x: str, _: str) -> None:
        index = self.load(Type("i32", 0), "out")
        self.store(Type(self.type.element, 0),
                   self.emit(f"extractelement {self.type} {x}, i32 {index}"))

    def masked_store(self, x: str, y: str) -> None:
        # Lanes that are not whole bytes have no address of their own.
        if self.type.bits % 8:
            return self.choice(x, y)
        mask = self.compare(x, self.values[-2])
        self.lines.append(f"call void @llvm.masked.store({self.type} {x}, "
                          f"{self.pointer} align 16 %out, {self.type.of('i1')} {mask})")


def function(seed: int, convention: str = "", pointer: str = "ptr") -> str:
    """The same seed gives the same function, whatever the convention and the pointers."""
    parameters = ", ".join(f"{pointer} %{name}" for name in ("out", "a", "b", "c"))
    body = "".join(f"  {line}\n" for line in Body(random.Random(seed), pointer).lines)
    return f"define {convention} void @f{seed}({parameters}) {{\n{body}  ret void\n}}\n"
