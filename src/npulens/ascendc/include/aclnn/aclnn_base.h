#pragma once

#include "aclnn/acl_meta.h"
