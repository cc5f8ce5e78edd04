// How a vector core's UB and its cube core exchange a Matmul's matrices.
//
//                      dav-2201        dav-3510                with ENABLE_CV_COMM_VIA_SSBUF
//   Inputs in UB       through GM      through GM              straight into L1, if there is room
//   Results into UB    through GM      straight from L0C       straight from L0C
#pragma once

#include <functional>

#include "matmul/job.h"

namespace npulens::matmul {

inline bool fixpipe_reaches_ub() { return is_coupled() || is_dav_3510(); }

// The GM through which this vector core's object number `object` gets results that Fixpipe cannot bring.
Place staged_results(uint32_t object);
void copy_to_ub(Place ub, Place gm, DType dtype, uint64_t bytes);
// Brings a tile that lies packed in GM to its place in a UB tensor that holds this core's whole share of C.
void scatter_to_ub(const Job& job, const Tile& tile, Place ub, Place gm);

// One object's inputs in UB. Before either way of sending, the cube core must have read what was sent last.
class UbInputs {
 public:
  explicit UbInputs(uint32_t object) : object_(object) {}

  // The whole tensor, at once.
  Place send_through_gm(Side side, Place ub, uint64_t bytes) const;

  // In L1 an input has its product's shape, so it is only noted, and sent when that product starts.
  void note(Side side, uint64_t bytes) { sent_[int(side)] = {bytes}; }
  // Points the job at copies of its inputs. `await_cube` is called before any is overwritten.
  void send(Job& job, bool is_batch, const std::function<void()>& await_cube);

 private:
  struct Sent {
    uint64_t tensor_bytes = 0;
    Place copy;
    uint32_t length = 0, k_length = 0;
  };

  const uint32_t object_;
  Sent sent_[kSideCount];
};

}  // namespace npulens::matmul
