// The C functions in use, with their parameters. Each returns a status. A `uint64` is a handle or a device address.

export const DRIVER = {
  cuDriverGetVersion: 'int *version',
  cuDeviceGet: 'int *device, int ordinal',
  cuDeviceGetAttribute: 'int *value, int attribute, int device',
  cuDevicePrimaryCtxRetain: 'void *context, int device',
  cuCtxSetCurrent: 'uint64 context',
  cuStreamSynchronize: 'uint64 stream',
  cuEventCreate: 'void *event, uint flags',
  cuEventRecord: 'uint64 event, uint64 stream',
  cuEventSynchronize: 'uint64 event',
  cuMemGetInfo_v2: 'void *free, void *total',
  cuMemHostAlloc: 'void *address, size_t bytes, uint flags',
  cuMemHostGetDevicePointer_v2: 'void *address, uint64 host, uint flags',
  cuMemPoolCreate: 'void *pool, void *properties',
  cuMemPoolSetAttribute: 'uint64 pool, int attribute, void *value',
  cuMemPoolTrimTo: 'uint64 pool, size_t kept',
  cuMemAllocFromPoolAsync: 'void *address, size_t bytes, uint64 pool, uint64 stream',
  cuMemFreeAsync: 'uint64 address, uint64 stream',
  cuModuleLoadData: 'void *module, void *image',
  cuModuleGetFunction: 'void *kernel, uint64 module, str name',
  cuLaunchKernel: `uint64 kernel, uint gridX, uint gridY, uint gridZ, uint blockX, uint blockY, uint blockZ,
    uint sharedBytes, uint64 stream, void *parameters, void *extra`,
};

export const NVRTC = {
  nvrtcVersion: 'int *major, int *minor',
  nvrtcCreateProgram: 'void *program, str source, str name, int headerCount, void *headers, void *headerNames',
  nvrtcCompileProgram: 'uint64 program, int optionCount, str *options',
  nvrtcGetProgramLogSize: 'uint64 program, void *bytes',
  nvrtcGetProgramLog: 'uint64 program, void *log',
  nvrtcGetCUBINSize: 'uint64 program, void *bytes',
  nvrtcGetCUBIN: 'uint64 program, void *image',
  nvrtcDestroyProgram: 'void *program',
};

export const CUBLAS = {
  cublasCreate_v2: 'void *handle',
  cublasDgemm_v2: `uint64 handle, int transposeA, int transposeB, int m, int n, int k,
    double *alpha, uint64 a, int lda, uint64 b, int ldb, double *beta, uint64 c, int ldc`,
  cublasDsyrk_v2: `uint64 handle, int fill, int transpose, int n, int k,
    double *alpha, uint64 a, int lda, double *beta, uint64 c, int ldc`,
  cublasDtrsm_v2: `uint64 handle, int side, int fill, int transpose, int unit, int m, int n,
    double *alpha, uint64 a, int lda, uint64 b, int ldb`,
};

export const CUSOLVER = {
  cusolverDnCreate: 'void *handle',
  cusolverDnDpotrf_bufferSize: 'uint64 handle, int fill, int n, uint64 a, int lda, int *workEntries',
  cusolverDnDpotrf: 'uint64 handle, int fill, int n, uint64 a, int lda, uint64 work, int workEntries, uint64 info',
};

/** The default stream. All work goes to it, and so runs in the order of the calls. */
export const STREAM = 0;

/** The 64-bit value that `call` writes through its pointer. */
export function output(call: (pointer: BigUint64Array) => void): bigint {
  const pointer = new BigUint64Array(1);
  call(pointer);
  return pointer[0];
}

export function intOutput(call: (pointer: Int32Array) => void): number {
  const pointer = new Int32Array(1);
  call(pointer);
  return pointer[0];
}
