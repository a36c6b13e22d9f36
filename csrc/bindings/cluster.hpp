// Both ends of a cluster, as Python sees them.
#pragma once

#include <memory>

#include "base/cluster.hpp"
#include "bindings/bindings.hpp"

namespace pyoptim::bindings {

/// Takes a pyoptim._dask.link.Link, which must outlive it. It needs no interpreter lock.
class PythonCluster final : public Cluster {
 public:
  explicit PythonCluster(py::handle link) : link_(link) {}

  std::vector<Holding> holdings() override;
  std::optional<std::vector<std::string>> exchange(std::span<const Message> requests) override;

 private:
  py::handle link_;
};

/// A responder with the objects that it points into.
struct HeldResponder {
  py::object owner;
  std::unique_ptr<Responder> responder;
};

}  // namespace pyoptim::bindings
