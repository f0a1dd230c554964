#include "dag/text/data_text.h"

#include "dag/data.h"
#include "dag/formats.h"
#include "dag/symbols.h"
#include "dag/text/attribute_list.h"
#include "dag/text/attributes.h"
#include "dag/text/node_writer.h"
#include "dag/text/numbers.h"
#include "dag/text/syntax.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit::text {

bool isDataHeader(StringRef line) {
  const StringRef word = takeWord(line);
  if (word == "assembly")
    return startsWith(line, '"');
  return startsWith(line, '@') &&
         (word == "global" || word == "alias" || word == "constructor" || word == "destructor");
}

bool DataReader::read(StringRef &text, std::string &symbol) {
  const StringRef start = text;
  const StringRef word = takeWord(text);
  bool isRead = false;
  if (word == "global") {
    isRead = readGlobal(text, module.globals.emplace_back());
    symbol = module.globals.back().name;
  } else if (word == "alias") {
    isRead = readAlias(text, module.aliases.emplace_back());
    symbol = module.aliases.back().name;
  } else if (std::string more; word == "assembly") {
    isRead = takeEscaped(text, more) || context.expected(start, "a closing quote");
    module.assembly += more;
  } else {
    isRead = readRoutine(
        text, (word == "constructor" ? module.constructors : module.destructors).emplace_back());
  }
  text = from(between(start, text).rtrim().end(), text);
  return isRead;
}

bool DataReader::takeSymbol(StringRef &text, std::string &name) {
  const StringRef start = text;
  if (!startsWith(text, '@') || !takeFunctionName(text, name) || name.empty())
    return context.expected(start, "a name such as '@table'");
  // A name may hold these signs, so '@table+8' would be taken for a symbol of another module.
  if (const size_t plus = StringRef(name).find('+'); plus != StringRef::npos && start[1] != '"')
    return context.fail(start, "a '+' needs a space before it, or the name needs quotes");
  skipSpace(text);
  return true;
}

bool DataReader::takeAddend(StringRef &text, int64_t &addend) {
  const bool isNegative = take(text, "-");
  if (!isNegative && !take(text, "+"))
    return true;
  uint64_t magnitude = 0;
  if (!takeNumber(text, magnitude))
    return context.expected(text, "a number of bytes");
  addend = static_cast<int64_t>(isNegative ? -magnitude : magnitude);
  return true;
}

bool DataReader::readGlobal(StringRef &text, Global &global) {
  if (!takeSymbol(text, global.name) ||
      !takeAttributes(context, text, global.attributes, OnGlobal) ||
      !takeTag(context, text, global.tag))
    return false;
  global.isDeclaration = !take(text, "=");
  for (bool more = !global.isDeclaration; more; more = take(text, ",")) {
    skipComments(text);
    if (!takeItem(text, global))
      return false;
  }
  while (!global.bytes.empty() && global.bytes.back() == 0)
    global.bytes.pop_back();
  return true;
}

bool DataReader::grow(StringRef at, Global &global, uint64_t bytes) {
  if (bytes > INT64_MAX - global.size)
    return context.fail(at, "a global must be smaller than 2^63 bytes");
  global.size += bytes;
  return true;
}

bool DataReader::append(StringRef at, Global &global, StringRef bytes) {
  const uint64_t added = global.size - global.bytes.size() + bytes.size();
  if (added > MostDataBytes - stored)
    return context.fail(at, "the data of the module exceeds the limit of " +
                                Twine(MostDataBytes >> 20) + " MiB");
  stored += added;
  global.bytes.resize(global.size);
  global.bytes.insert(global.bytes.end(), bytes.bytes_begin(), bytes.bytes_end());
  return grow(at, global, bytes.size());
}

bool DataReader::takeItem(StringRef &text, Global &global) {
  const StringRef start = text;
  if (uint64_t count = 0; takeKeyword(text, "zero"))
    return takeNumber(text, count) ? grow(start, global, count)
                                   : context.expected(text, "a number of bytes");
  if (!startsWith(text, '"'))
    return takeTyped(text, global);
  std::string bytes;
  if (!takeEscaped(text, bytes) || between(start, text).contains('\n'))
    return context.fail(start, "this text has no closing quote on its line");
  skipSpace(text);
  return append(start, global, bytes);
}

/// `i16 42`, `f32 0.5`, `p0 @table + 8` or `i32 @to - @from`.
bool DataReader::takeTyped(StringRef &text, Global &global) {
  const StringRef start = text;
  Type type;
  if (!context.takeType(text, type))
    return false;
  if (!type.isData() || type.isVector() || type.bits() % 8 != 0)
    return context.fail(start, "an item of data must be a scalar of whole bytes");
  skipSpace(text);
  const uint32_t size = type.bits() / 8;
  if (startsWith(text, '@')) {
    if (type.isFloat() || size > 32)
      return context.fail(start, "an address must be a pointer, or an integer of up to 256 bits");
    Relocation &relocation = global.relocations.emplace_back(Relocation{global.size, size});
    if (!takeSymbol(text, relocation.symbol))
      return false;
    if (StringRef rest = text; take(rest, "-") && startsWith(rest, '@')) {
      text = rest;
      if (!takeSymbol(text, relocation.base))
        return false;
    }
    return takeAddend(text, relocation.addend) && grow(start, global, size);
  }

  const StringRef word = takeWord(text);
  std::optional<llvm::APInt> bits;
  if (!type.isFloat())
    bits = parseInteger(word, type.bits());
  else if (const auto real = parseFloat(word, type))
    bits = real->bits;
  if (!bits)
    return context.expected(from(word.begin(), text), "a value of type " + type.str());
  bits = inByteOrder(*bits, type, context.model.bigEndian);
  std::string bytes(size, 0);
  for (uint32_t i = 0; i < size; ++i)
    bytes[context.model.bigEndian ? size - 1 - i : i] =
        static_cast<char>(bits->extractBitsAsZExtValue(8, 8 * i));
  return append(start, global, bytes);
}

bool DataReader::readAlias(StringRef &text, Alias &alias) {
  return takeSymbol(text, alias.name) && takeAttributes(context, text, alias.attributes, OnAlias) &&
         (take(text, "=") || context.expected(text, "'=' and a symbol")) &&
         takeSymbol(text, alias.target) && takeAddend(text, alias.offset);
}

bool DataReader::readRoutine(StringRef &text, Initializer &routine) {
  if (!takeSymbol(text, routine.function))
    return false;
  if (take(text, ",") && !(takeKeyword(text, "priority") && takeNumber(text, routine.priority)))
    return context.expected(text, "a priority, as in 'priority 101'");
  return true;
}

namespace {

void writeSymbol(llvm::raw_ostream &out, StringRef name) {
  name.contains('+') ? void(out << '@' << escaped(name)) : writeFunctionName(out, name);
}

void writeAddend(llvm::raw_ostream &out, int64_t addend) {
  const auto bits = static_cast<uint64_t>(addend);
  if (addend != 0)
    out << (addend < 0 ? " - " : " + ") << (addend < 0 ? -bits : bits);
}

/// Writes the contents of a global, with a line for each item if there are several.
class ItemWriter {
public:
  explicit ItemWriter(const Global &global) : global(global) {}

  void write(llvm::raw_ostream &out) {
    for (const Relocation &relocation : global.relocations) {
      addBytesUpTo(relocation.offset);
      llvm::raw_string_ostream item(items.emplace_back());
      writeSymbol(item << 'i' << 8 * relocation.size << ' ', relocation.symbol);
      if (!relocation.base.empty())
        writeSymbol(item << " - ", relocation.base);
      writeAddend(item, relocation.addend);
      done += relocation.size;
    }
    addBytesUpTo(global.size);
    if (items.empty())
      items.emplace_back("zero 0");
    llvm::interleave(items, out << (items.size() == 1 ? " = " : " =\n  "), ",\n  ");
  }

private:
  void addBytesUpTo(uint64_t end) {
    constexpr size_t BytesPerLine = 32;
    constexpr size_t LeastZeros = 4;
    while (done < end) {
      const StringRef rest = llvm::toStringRef(global.bytes).slice(done, end);
      const size_t other = rest.find_first_not_of('\0');
      const uint64_t zeros = other == StringRef::npos ? end - done : other;
      if (other >= LeastZeros) {
        items.push_back("zero " + std::to_string(zeros));
        done += zeros;
        continue;
      }
      std::string line = rest.take_front(BytesPerLine).str();
      if (end - done <= BytesPerLine)
        line.resize(end - done);
      items.push_back(escaped(line));
      done += line.size();
    }
  }

  const Global &global;
  std::vector<std::string> items;
  uint64_t done = 0;
};

} // namespace
} // namespace lanefit::text

namespace lanefit {

void writeDataText(llvm::raw_ostream &out, const Module &module) {
  for (const Global &global : module.globals) {
    text::writeSymbol(out << "global ", global.name);
    text::writeAttributes(out, global.attributes);
    text::writeTag(out, global.tag);
    if (!global.isDeclaration)
      text::ItemWriter(global).write(out);
    out << '\n';
  }
  for (const Alias &alias : module.aliases) {
    text::writeSymbol(out << "alias ", alias.name);
    text::writeAttributes(out, alias.attributes);
    text::writeSymbol(out << " = ", alias.target);
    text::writeAddend(out, alias.offset);
    out << '\n';
  }
  for (const auto &[word, routines] :
       {std::pair("constructor ", &module.constructors), {"destructor ", &module.destructors}}) {
    for (const Initializer &routine : *routines) {
      text::writeSymbol(out << word, routine.function);
      if (routine.priority != Initializer().priority)
        out << ", priority " << routine.priority;
      out << '\n';
    }
  }
  for (llvm::StringRef rest = module.assembly; !rest.empty();) {
    const llvm::StringRef line = rest.take_front(std::min(rest.find('\n'), rest.size() - 1) + 1);
    out << "assembly " << escaped(line) << '\n';
    rest = rest.drop_front(line.size());
  }
  out << (hasData(module) ? "\n" : "");
}

} // namespace lanefit
