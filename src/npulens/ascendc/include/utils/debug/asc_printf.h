#pragma once

#include "basic/debug.h"
