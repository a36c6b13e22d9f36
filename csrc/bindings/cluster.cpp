#include "bindings/cluster.hpp"

#include <pybind11/stl.h>

namespace pyoptim::bindings {
namespace {

py::bytes answer(HeldResponder& held, std::string_view request) {
  const Message reply = unlocked([&] { return held.responder->answer(MessageReader(request)); });
  return {reply.bytes()};
}

}  // namespace

std::vector<Holding> PythonCluster::holdings() {
  const py::gil_scoped_acquire lock;
  std::vector<Holding> all;
  for (const py::handle holding : link_.attr("holdings")()) {
    const auto [first_row, shard] = holding.cast<std::pair<Index, Index>>();
    all.push_back({first_row, shard});
  }
  return all;
}

std::optional<std::vector<std::string>> PythonCluster::exchange(std::span<const Message> requests) {
  const py::gil_scoped_acquire lock;
  py::list sent;
  for (const Message& request : requests) sent.append(py::bytes(request.bytes()));
  return link_.attr("exchange")(sent).cast<std::optional<std::vector<std::string>>>();
}

// NOLINTNEXTLINE(misc-const-correctness): every topic is bound through one signature
void bind_cluster(py::module_& module) {
  py::class_<HeldResponder>(module, "Responder").def("answer", answer);
}

}  // namespace pyoptim::bindings
