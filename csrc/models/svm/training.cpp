// Fits every machine of every trial. A plain fit is a grid of one.
#include <algorithm>

#include "base/shared_by.hpp"
#include "models/svm/assembly.hpp"
#include "models/svm/calibration.hpp"
#include "models/svm/class_pairs.hpp"
#include "models/svm/pair_fit.hpp"
#include "solvers/smo/cpu_solver.hpp"

namespace pyoptim {
namespace svm {
namespace {

/// One machine of one trial, along all the penalties.
struct Job {
  Index kernel;
  Index machine;
  Index trial;
};

class Training {
 public:
  Training(const SvmData& data, std::span<const SvmTrial> trials,
           std::span<const SvmPenalty> penalties, const SvmOptions& options)
      : data_(&data),
        trials_(trials),
        penalties_(penalties),
        options_(&options),
        set_(options.type, data, trials),
        machines_(std::ssize(set_.machines())),
        memory_(options.solver.cache_bytes,
                RowCache<double>::padded_bytes(
                    std::ranges::max(set_.segments(), {}, &Segment::size).size())) {
    for (const SvmTrial& trial : trials) {
      set_.require_solvable(trial.weights, penalties);
      if (std::ranges::count(gammas_, trial.gamma) == 0) gammas_.push_back(trial.gamma);
    }
    // Jobs that share kernel values are neighbours, so few kernels are alive at a time.
    kernels_ = std::vector<SharedBy<TrainingKernel>>(gammas_.size());
    solvers_ = std::vector<SharedBy<smo::CpuSolver>>(gammas_.size() * machines_);
    for (Index kernel = 0; kernel < std::ssize(gammas_); ++kernel) {
      for (Index machine = 0; machine < machines_; ++machine) {
        for (Index trial = 0; trial < std::ssize(trials); ++trial) {
          if (trials[trial].gamma != gammas_[kernel]) continue;
          jobs_.push_back({kernel, machine, trial});
          kernels_[kernel].expect(1);
          solvers_[(kernel * machines_) + machine].expect(1);
        }
      }
    }
    pairs_.resize(trials.size() * penalties.size() * machines_);
  }

  std::vector<SvmFit> run(const Control& control) {
    Monitor monitor(control);
    const Team whole_team(control);
    const Team team = options_->kernel_callback ? whole_team.alone() : whole_team;
    // A table is made in one go, which a slow kernel could carry far past a deadline.
    table_bytes_ = monitor.has_deadline() ? 0 : memory_.budget_bytes();
    kernels_[0].expect(1);
    take_kernel(0, team);  // while all threads are free to help
    if (options_->probability) row_hashes_ = hash_rows(data_->features, set_.order(), team);
    const Index rows =
        std::ssize(set_.order()) * std::ssize(set_.machines()[0]) / std::ssize(set_.segments());
    smo::for_each_problem(std::ssize(jobs_), rows, options_->solver, monitor, team,
                          [&](const smo::Session& session) { run_job(session); });
    std::vector<SvmFit> fits;
    Progress last{std::ssize(jobs_) - 1};
    for (std::size_t first = 0; first < pairs_.size(); first += machines_) {
      fits.push_back(assemble(*options_, set_, std::span(pairs_).subspan(first, machines_)));
      last.iterations += fits.back().summary.iterations;
      last.optimality = std::max(last.optimality, fits.back().summary.optimality);
    }
    if (control.display) control.display(last);
    return fits;
  }

 private:
  std::shared_ptr<TrainingKernel> take_kernel(Index number, const Team& team) {
    return kernels_[number].take([&] {
      Kernel kernel = options_->kernel;
      kernel.gamma = gammas_[number];
      return std::make_shared<TrainingKernel>(
          data_->features, kernel, options_->kernel_callback, set_.order(), set_.segments(),
          is_balanced(options_->type), memory_, team, table_bytes_);
    });
  }

  void run_job(const smo::Session& session) {
    const Job job = jobs_[session.problem_number];
    const Classes& classes = set_.machines()[job.machine];
    const auto kernel = take_kernel(job.kernel, *session.team);
    const auto solver = solvers_[(job.kernel * machines_) + job.machine].take(
        [&] { return std::make_shared<smo::CpuSolver>(*kernel, classes); });
    std::vector<PairFit> path = fit_pair({options_, &set_, row_hashes_}, classes,
                                         trials_[job.trial].weights, penalties_, *solver, session);
    for (Index p = 0; p < std::ssize(path); ++p) {
      pairs_[(((job.trial * std::ssize(path)) + p) * machines_) + job.machine] = std::move(path[p]);
    }
  }

  const SvmData* data_;
  std::span<const SvmTrial> trials_;
  std::span<const SvmPenalty> penalties_;
  const SvmOptions* options_;
  TrainingSet set_;
  Index machines_;
  CacheMemory memory_;
  Index table_bytes_ = 0;
  std::vector<double> gammas_;
  std::vector<std::uint64_t> row_hashes_;
  std::vector<Job> jobs_;
  std::vector<SharedBy<TrainingKernel>> kernels_;
  std::vector<SharedBy<smo::CpuSolver>> solvers_;
  std::vector<PairFit> pairs_;  // by trial, penalty and machine
};

}  // namespace
}  // namespace svm

std::vector<SvmFit> fit_svm_grid(const SvmData& data, std::span<const SvmTrial> trials,
                                 std::span<const SvmPenalty> penalties, const SvmOptions& options,
                                 const Control& control) {
  svm::validate(options, trials, penalties);
  return svm::Training(data, trials, penalties, options).run(control);
}

SvmFit fit_svm(const SvmData& data, const SvmWeights& weights, const SvmOptions& options,
               const Control& control) {
  const SvmTrial trial{options.kernel.gamma, weights};
  return std::move(
      fit_svm_grid(data, {&trial, 1}, {&options.penalty, 1}, options, control).front());
}

}  // namespace pyoptim
