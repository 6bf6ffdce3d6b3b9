#pragma once

#include <deque>
#include <functional>

#include "base/source.h"
#include "rootio/skim/output_file.h"

namespace skimdex::rootio {

/// The branches of a tree to generate, with room for the values of one entry.
class Table {
 public:
  struct Branch {
    std::string name;
    std::string title;
    Type type = Type::kOpaque;
    /// The name and value of an array's counter. They are empty and null for a scalar.
    std::string counter;
    const std::int32_t* count = nullptr;
    Buffer<char> values;
  };

  explicit Table(std::string name) : name_(std::move(name)) {}

  /// Adds a scalar branch and returns its value, which lives as long as the table.
  template <typename T>
  T& scalar(std::string name, std::string title) {
    return *add<T>({std::move(name), std::move(title)}, 1);
  }

  /// Adds an array branch and returns its values. `count` must be a scalar of this table, and at most `capacity`.
  template <typename T>
  T* array(std::string name, std::string title, const std::int32_t& count, std::size_t capacity) {
    return add<T>({std::move(name), std::move(title), Type::kOpaque, name_of_scalar(&count), &count}, capacity);
  }

  [[nodiscard]] std::size_t size() const { return branches_.size(); }

  /// Sets the values of one entry. The two writers below call it before storing each entry.
  using Generator = std::function<void(std::uint64_t entry)>;
  void write_tree(OutputFile& output, std::uint64_t entries, const Generator& generate);
  void write_rntuple(OutputFile& output, std::uint64_t entries, const Generator& generate);

 private:
  template <typename T>
  static constexpr Type type_of() {
    if (std::is_same_v<T, bool>) return Type::kBool;
    if (std::is_same_v<T, std::uint8_t>) return Type::kUInt8;
    if (std::is_same_v<T, std::int32_t>) return Type::kInt32;
    if (std::is_same_v<T, std::uint32_t>) return Type::kUInt32;
    if (std::is_same_v<T, std::int64_t>) return Type::kInt64;
    if (std::is_same_v<T, std::uint64_t>) return Type::kUInt64;
    if (std::is_same_v<T, float>) return Type::kFloat;
    return std::is_same_v<T, double> ? Type::kDouble : Type::kOpaque;
  }

  template <typename T>
  T* add(Branch branch, std::size_t capacity) {
    static_assert(is_number(type_of<T>()));
    branch.type = type_of<T>();
    branch.values = Buffer<char>(capacity * sizeof(T), 0);
    return reinterpret_cast<T*>(branches_.emplace_back(std::move(branch)).values.data());
  }

  [[nodiscard]] std::string name_of_scalar(const void* value) const;

  std::string name_;
  std::deque<Branch> branches_;
};

}  // namespace skimdex::rootio
