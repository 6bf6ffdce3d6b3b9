#include "support/random_cuts.h"

#include <cmath>

namespace skimdex::test {
namespace {

using Random = std::mt19937_64;
using Real = long double;

double uniform(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }
double falling(Random& random) { return -std::log1p(-uniform(random)); }

double peaked(Random& random) { return (random() % 2 == 0 ? 1 : -1) * falling(random); }

float odd_float(Random& random) {
  constexpr std::array<float, 6> kOdd = {NAN, -NAN, INFINITY, -INFINITY, 0.0F, -0.0F};
  return random() % 50 == 0 ? kOdd[random() % kOdd.size()] : static_cast<float>(30 * falling(random));
}

struct Scalar {
  const char* name;
  Type type;
  Real (*draw)(Random& random, std::size_t entry, int run);
  bool is_new = false;
};

// Between them they reach every packing, the lists and the tails.
const auto kScalars = std::to_array<Scalar>({
    {"run", Type::kInt32,
     [](Random&, std::size_t entry, int run) -> Real { return run + static_cast<int>(entry / 9000); }},
    {"small", Type::kUInt8, [](Random& r, std::size_t, int) -> Real { return std::floor(1.3 * falling(r)); }},
    {"signed", Type::kInt8, [](Random& r, std::size_t, int) -> Real { return static_cast<std::int8_t>(r()); }},
    {"medium", Type::kInt16, [](Random& r, std::size_t, int) -> Real { return static_cast<int>(r() % 3000) - 1000; },
     true},
    {"same", Type::kInt32, [](Random&, std::size_t, int) -> Real { return 7; }},
    {"rare", Type::kBool, [](Random& r, std::size_t, int) -> Real { return r() % 700 == 0; }},
    {"some", Type::kBool, [](Random& r, std::size_t, int) -> Real { return r() % 12 == 0; }},
    {"half", Type::kBool, [](Random& r, std::size_t, int) -> Real { return r() % 2; }, true},
    {"most", Type::kBool, [](Random& r, std::size_t, int) -> Real { return r() % 300 != 0; }},
    {"met", Type::kFloat, [](Random& r, std::size_t, int) -> Real { return odd_float(r); }},
    {"ht", Type::kFloat, [](Random& r, std::size_t, int) -> Real { return static_cast<float>(200 * falling(r)); }},
    {"shift", Type::kFloat, [](Random& r, std::size_t, int) -> Real { return static_cast<float>(peaked(r)); }},
    {"weight", Type::kDouble, [](Random& r, std::size_t, int) -> Real { return peaked(r); }, true},
    {"coarse", Type::kDouble,
     [](Random& r, std::size_t, int) -> Real { return static_cast<double>(r() % 41) / 4 - 5; }},
    {"clock", Type::kFloat, [](Random&, std::size_t entry, int) -> Real { return static_cast<float>(entry) / 7; }},
    // These two are last, and stay out of arithmetic, where they would overflow.
    {"event", Type::kUInt64, [](Random& r, std::size_t, int) -> Real { return r(); }},
    {"offset", Type::kInt64,
     [](Random& r, std::size_t, int) -> Real { return static_cast<std::int64_t>(r()) >> (r() % 64); }},
});
constexpr std::array kParticleNames = {"pt", "eta", "charge"};

Number truth(bool holds) { return holds ? 1 : 0; }

std::string literal_text(Real value, bool is_integer) {
  if (is_integer)
    return value < 0 ? fmt::format("({})", static_cast<std::int64_t>(value))
                     : fmt::format("{}", static_cast<std::uint64_t>(value));
  return fmt::format("({:.17e})", static_cast<double>(value));
}

Formula literal(Real value, bool is_integer) {
  return {literal_text(value, is_integer), [value](const Event&, std::size_t) { return value; }, is_integer};
}

template <typename Operation>
Formula unary(const std::string& name, const Formula& a, bool is_integer, const Operation& operation) {
  const auto value = [=](const Event& event, std::size_t element) -> Number {
    const Number x = a.value(event, element);
    return x ? Number(operation(*x)) : std::nullopt;
  };
  return {fmt::format("({}({}))", name, a.text), value, is_integer};
}

template <typename Operation>
Formula binary(const Formula& a, const char* symbol, const Formula& b, bool is_integer, const Operation& operation) {
  const auto value = [=](const Event& event, std::size_t element) -> Number {
    const Number x = a.value(event, element);
    const Number y = b.value(event, element);
    return x && y ? Number(operation(*x, *y)) : std::nullopt;
  };
  return {fmt::format("({} {} {})", a.text, symbol, b.text), value, is_integer};
}

Formula junction(const Formula& a, bool is_or, const Formula& b) {
  const auto value = [=](const Event& event, std::size_t element) -> Number {
    const Number x = a.value(event, element);
    const Number y = b.value(event, element);
    if ((x && (*x != 0) == is_or) || (y && (*y != 0) == is_or)) return truth(is_or);
    return x && y ? truth(!is_or) : std::nullopt;
  };
  return {fmt::format("({} {} {})", a.text, is_or ? "||" : "&&", b.text), value};
}

/// Folds the values that are present.
template <typename Fold>
Formula reduction(const char* name, const Formula& each, bool is_integer, Number start, Fold fold) {
  const auto value = [=](const Event& event, std::size_t) -> Number {
    if (!event.particles) return std::nullopt;
    Number total = start;
    for (std::size_t i = 0; i < event.particles->size(); ++i) {
      if (const Number x = each.value(event, i)) total = fold(total, *x);
    }
    return total;
  };
  return {fmt::format("{}({})", name, each.text), value, is_integer};
}

class Composer {
 public:
  Composer(Random& random, const std::vector<Event>& events) : random_(random), events_(events) {}

  Formula cut() {
    if (below(4) == 0) return test_on_two_columns();
    if (below(5) != 0) return test(3, false);
    const Formula each = junction(test(2, true), below(2) == 0, test(1, false));
    const auto any = [each](const Event& event, std::size_t) {
      bool passes = false;
      for (std::size_t i = 0; i == 0 || (event.particles && i < event.particles->size()); ++i)
        passes |= each.value(event, i).value_or(0) != 0;
      return truth(passes);
    };
    return {each.text, any};
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  static Formula scalar(std::size_t i) {
    return {kScalars[i].name, [i](const Event& event, std::size_t) { return event.scalars[i]; },
            !is_real(kScalars[i].type)};
  }

  static Formula particle(std::size_t i) {
    const auto value = [i](const Event& event, std::size_t element) -> Number {
      return event.particles && element < event.particles->size() ? Number((*event.particles)[element][i])
                                                                  : std::nullopt;
    };
    return {kParticleNames[i], value, i == 2};
  }

  Formula arithmetic(const Formula& a, const Formula& b) {
    const bool whole = a.is_integer && b.is_integer;
    const auto rounded = [whole](auto operation) {
      return [=](Real x, Real y) -> Real {
        return whole ? operation(x, y) : operation(static_cast<double>(x), static_cast<double>(y));
      };
    };
    // An integer has no negative zero.
    const auto product = [=](Real x, Real y) { return whole ? x * y + 0 : rounded(std::multiplies())(x, y); };
    switch (below(whole ? 5 : 4)) {
      case 0: return binary(a, "+", b, whole, rounded(std::plus()));
      case 1: return binary(a, "-", b, whole, rounded(std::minus()));
      case 2: return binary(a, "*", b, whole, product);
      case 3:
        return binary(a, "/", b, false, [](Real x, Real y) { return static_cast<double>(x) / static_cast<double>(y); });
      default:
        return binary(a, "%", b, true,
                      [](Real x, Real y) { return y == 0 ? std::nullopt : Number(std::fmod(x, y) + 0); });
    }
  }

  Formula summary() {
    const Formula column = particle(below(3));
    switch (below(5)) {
      case 0:
        return reduction("Sum$", column, column.is_integer, 0,
                         [](Number sum, Real x) { return static_cast<double>(*sum) + static_cast<double>(x); });
      case 1: return reduction("Length$", column, true, 0, [](Number count, Real) { return *count + 1; });
      case 2:
        return reduction("Max", column, column.is_integer, std::nullopt,
                         [](Number most, Real x) { return std::isnan(x) || most >= x ? most : x; });
      case 3: {
        const std::size_t at = below(3);
        return {fmt::format("{}[{}]", column.text, at),
                [=](const Event& event, std::size_t) { return column.value(event, at); }, column.is_integer};
      }
      default: return reduction("Sum$", test(2, true), true, 0, [](Number count, Real x) { return *count + x; });
    }
  }

  Formula number(int depth, bool on_particles) {
    const std::size_t choice = depth == 0 ? 0 : below(10);
    if (choice < 4) return on_particles ? particle(below(3)) : scalar(below(kScalars.size() - 2));
    if (choice == 4 && !on_particles) return summary();
    const Formula a = number(depth - 1, on_particles);
    if (choice <= 5) return unary("abs", a, a.is_integer, [](Real x) { return std::abs(x); });
    if (choice == 6) return unary("sqrt", a, false, [](Real x) { return std::sqrt(static_cast<double>(x)); });
    if (choice == 7)
      return below(2) == 0 ? arithmetic(a, literal(below(9) - Real{2}, true))
                           : unary("-", a, a.is_integer, [a](Real x) { return a.is_integer ? 0 - x : -x; });
    return arithmetic(a, number(depth - 1, on_particles));
  }

  /// A value that `subject` takes, often an extreme one, or one beside it.
  Formula threshold(const Formula& subject) {
    Number value;
    const bool wants_most = below(2) == 0;
    for (std::size_t tries = below(2) == 0 ? 3 : 1 + below(200); tries > 0; --tries) {
      const Number x = subject.value(events_[below(events_.size())], 0);
      if (x && std::isfinite(*x) && (!value || (*x > *value) == wants_most)) value = x;
    }
    if (below(5) == 0) return literal(static_cast<double>(value.value_or(0) * 1.0000001 + 1e-9), false);
    return literal(value.value_or(1), subject.is_integer);
  }

  Formula comparison(const Formula& a, const Formula& b) {
    switch (below(8)) {
      case 0: return binary(a, "==", b, true, std::equal_to());
      case 1: return binary(a, "!=", b, true, std::not_equal_to());
      case 2: return binary(a, "<=", b, true, std::less_equal());
      case 3: return binary(a, ">=", b, true, std::greater_equal());
      case 4: return binary(b, ">", a, true, std::greater());
      case 5: return binary(a, "<", b, true, std::less());
      default: return binary(a, ">", b, true, std::greater());
    }
  }

  /// These reach the bounds that the index works out from buckets.
  Formula test_on_two_columns() {
    const auto real = [&] {
      Formula column = scalar(below(3) == 0 ? below(9) : 9 + below(6));
      switch (below(6)) {
        case 0: return unary("abs", column, column.is_integer, [](Real x) { return std::abs(x); });
        case 1: return unary("sqrt", column, false, [](Real x) { return std::sqrt(static_cast<double>(x)); });
        case 2: return arithmetic(column, below(2) == 0 ? column : threshold(column));
        default: return column;
      }
    };
    const Formula first = real();
    const Formula subject = below(5) == 0 ? first : arithmetic(first, real());
    Formula holds = comparison(subject, threshold(subject));
    if (below(3) == 0) holds = unary("!", holds, true, [](Real x) { return x == 0; });
    return below(2) == 0 ? holds : junction(scalar(5 + below(4)), below(2) == 0, holds);
  }

  Formula simple_test(bool on_particles) {
    const std::size_t choice = below(16);
    if (choice < 2 && !on_particles) return scalar(5 + below(4));
    if (choice == 2 && !on_particles) {
      const std::string kind = events_[below(events_.size())].kind;
      return {fmt::format("(kind == '{}')", kind),
              [kind](const Event& event, std::size_t) { return truth(event.kind == kind); }};
    }
    if (choice == 3 && !on_particles) {
      if (below(2) == 0)
        return reduction("Any", test(1, true), true, 0, [](Number any, Real x) { return truth(*any != 0 || x != 0); });
      return reduction("All", test(1, true), true, 1, [](Number all, Real x) { return truth(*all != 0 && x != 0); });
    }
    const Formula subject = choice < 8 && !on_particles    ? scalar(below(kScalars.size()))
                            : choice == 8 && !on_particles ? summary()
                                                           : number(2, on_particles);
    const Formula bound = threshold(subject);
    if (below(4) != 0) return comparison(subject, below(8) == 0 ? number(1, on_particles) : bound);
    const Formula other = threshold(subject);
    if (below(2) == 0) {
      Formula range = junction(binary(bound, "<", subject, true, std::less()), false,
                               binary(subject, "<=", other, true, std::less_equal()));
      return {fmt::format("({} < {} <= {})", bound.text, subject.text, other.text), range.value};
    }
    Formula either = junction(binary(subject, "==", bound, true, std::equal_to()), true,
                              binary(subject, "==", other, true, std::equal_to()));
    return {fmt::format("({} in [{}, {}])", subject.text, bound.text, other.text), either.value};
  }

  Formula test(int depth, bool on_particles) {
    const std::size_t choice = depth == 0 ? 0 : below(8);
    if (choice < 3) return simple_test(on_particles);
    const Formula a = test(depth - 1, on_particles);
    if (choice == 3) return unary(a.text.size() % 2 == 0 ? "!" : "~", a, true, [](Real x) { return x == 0; });
    return junction(a, choice >= 6, test(depth - 1, on_particles));
  }

  Random& random_;
  const std::vector<Event>& events_;
};

}  // namespace

RandomFile random_file(Random& random, std::size_t events, int run, bool old) {
  RandomFile file{.events = std::vector<Event>(events)};
  for (const Scalar& scalar : kScalars) {
    const bool is_absent = old && scalar.is_new;
    visit_number(scalar.type, [&]<typename T>(T) {
      std::vector<T> values;
      for (Event& event : file.events) {
        const Real value = values.emplace_back(static_cast<T>(scalar.draw(random, values.size(), run)));
        event.scalars.push_back(!is_absent ? value : scalar.type == Type::kBool ? Number(0) : std::nullopt);
      }
      if (!is_absent) file.table.scalar(scalar.name, scalar.type, values);
    });
  }
  std::vector<std::string> kinds;
  for (Event& event : file.events) event.kind = kinds.emplace_back(static_cast<std::size_t>(falling(random)), 'k');
  file.table.text("kind", kinds);
  if (old) return file;

  std::vector<std::vector<float>> pt(events);
  std::vector<std::vector<float>> eta(events);
  std::vector<std::vector<std::int32_t>> charge(events);
  for (std::size_t entry = 0; entry < events; ++entry) {
    auto& particles = file.events[entry].particles.emplace(
        random() % 4000 == 0 ? 150 : static_cast<std::size_t>(1.5 * falling(random)));
    for (std::array<Real, 3>& particle : particles) {
      particle[0] = pt[entry].emplace_back(odd_float(random));
      particle[1] = eta[entry].emplace_back(static_cast<float>(6 * uniform(random) - 3));
      particle[2] = charge[entry].emplace_back(random() % 2 == 0 ? 1 : -1);
    }
  }
  file.table.array("pt", Type::kFloat, pt).array("eta", Type::kFloat, eta).array("charge", Type::kInt32, charge);
  return file;
}

Formula random_cut(Random& random, const std::vector<Event>& events) { return Composer(random, events).cut(); }

}  // namespace skimdex::test
