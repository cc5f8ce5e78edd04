// What an operator's host code compiles against. Projects count on it for these standard headers too.
#pragma once

#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>

#include "graph/tensor.h"
#include "operator/definition.h"
#include "register/tilingdata_base.h"
#include "securec.h"

namespace ge {
constexpr Status SUCCESS = GRAPH_SUCCESS, FAILED = GRAPH_FAILED;
}

// The toolkit's headers leak these names.
using std::map;
using std::string;
using std::vector;
