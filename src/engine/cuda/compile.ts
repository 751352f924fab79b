import { output } from './api.ts';
import { type Toolkit, unavailable } from './libraries.ts';

/** CUDA C as machine code for a GPU of the given compute capability, such as 90. */
export function compile(nvrtc: Toolkit['nvrtc'], source: string, capability: number): Buffer {
  const program = output((pointer) => nvrtc.nvrtcCreateProgram(pointer, source, 'rbfit.cu', 0, null, null));
  const fetch = (measure: typeof nvrtc.nvrtcGetCUBINSize, copy: typeof nvrtc.nvrtcGetCUBIN) => {
    const bytes = Buffer.alloc(Number(output((pointer) => measure(program, pointer))));
    copy(program, bytes);
    return bytes;
  };
  try {
    nvrtc.nvrtcCompileProgram(program, 1, [`--gpu-architecture=sm_${capability}`]);
    return fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
  } catch (cause) {
    const log = fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog).subarray(0, -1).toString().trim();
    throw unavailable(`could not compile for sm_${capability}: ${log}`, 'Install a CUDA toolkit for this GPU', cause);
  } finally {
    nvrtc.nvrtcDestroyProgram(BigUint64Array.of(program));
  }
}
