// The tensors, scalars and arrays that an operator's aclnn calls take.
#pragma once

#include "acl/acl.h"

typedef int32_t aclnnStatus;
enum { ACLNN_SUCCESS = 0, ACLNN_ERR_PARAM_NULLPTR = 161001, ACLNN_ERR_PARAM_INVALID = 161002 };

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;

aclnnStatus aclnnInit(const char* configPath);
aclnnStatus aclnnFinalize(void);

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclScalar* aclCreateScalar(void* value, aclDataType dataType);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);

#define NPULENS_ACL_LIST(Name, Element)                             \
  typedef struct acl##Name acl##Name;                               \
  acl##Name* aclCreate##Name(Element const* values, uint64_t size); \
  aclnnStatus aclDestroy##Name(const acl##Name* list);
NPULENS_ACL_LIST(IntArray, int64_t)
NPULENS_ACL_LIST(FloatArray, float)
NPULENS_ACL_LIST(BoolArray, bool)
NPULENS_ACL_LIST(ScalarList, const aclScalar*)
NPULENS_ACL_LIST(TensorList, const aclTensor*)
#undef NPULENS_ACL_LIST

#ifdef __cplusplus
}
#endif
