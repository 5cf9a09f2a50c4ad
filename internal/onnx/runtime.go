package onnx

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// apiVersion is the layout of the table of functions that we ask for. Later runtimes keep it.
const apiVersion = 17

// Positions in the OrtApi table of onnxruntime_c_api.h.
const (
	getErrorMessage                  = 2
	disableTelemetryEvents           = 6
	createSession                    = 7
	run                              = 9
	createSessionOptions             = 10
	setOptimizedModelFilePath        = 11
	setSessionExecutionMode          = 13
	disableMemPattern                = 17
	setSessionGraphOptimizationLevel = 23
	createTensorWithDataAsOrtValue   = 49
	getTensorMutableData             = 51
	getTensorShapeElementCount       = 64
	getTensorTypeAndShape            = 65
	createCPUMemoryInfo              = 69
	releaseStatus                    = 93
	releaseSession                   = 95
	releaseValue                     = 96
	releaseTensorTypeAndShapeInfo    = 99
	releaseSessionOptions            = 100
	createEnvWithGlobalThreadPools   = 119
	disablePerSessionThreads         = 120
	createThreadingOptions           = 121
	releaseThreadingOptions          = 122
	setGlobalIntraOpNumThreads       = 147
	setGlobalInterOpNumThreads       = 148
	setGlobalDenormalAsZero          = 155
)

// Runtime is the loaded library. It and its sessions last as long as the process.
type Runtime struct {
	api         *[setGlobalDenormalAsZero + 1]uintptr
	env, memory uintptr
	message     func(status uintptr) string
}

// Open loads ONNX Runtime. All its sessions share one pool of threads.
func Open(library string, threads int) (*Runtime, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	r := &Runtime{}
	var base func() *[1]uintptr
	purego.RegisterLibFunc(&base, handle, "OrtGetApiBase")
	var api func(version uint32) *[setGlobalDenormalAsZero + 1]uintptr
	purego.RegisterFunc(&api, base()[0])
	r.api = api(apiVersion)
	if r.api == nil {
		return nil, fmt.Errorf("%s is older than ONNX Runtime 1.%d", library, apiVersion)
	}
	purego.RegisterFunc(&r.message, r.api[getErrorMessage])

	const logFatal, deviceAllocator, defaultMemory = 4, 0, 0
	var pool uintptr
	if err := r.call(createThreadingOptions, uintptr(unsafe.Pointer(&pool))); err != nil {
		return nil, err
	}
	defer r.release(releaseThreadingOptions, pool)
	err = errors.Join(
		r.call(setGlobalIntraOpNumThreads, pool, uintptr(threads)),
		r.call(setGlobalInterOpNumThreads, pool, 1),
		r.call(setGlobalDenormalAsZero, pool),
		r.call(createEnvWithGlobalThreadPools, logFatal, uintptr(unsafe.Pointer(cString("bridge"))), pool, uintptr(unsafe.Pointer(&r.env))),
		r.call(createCPUMemoryInfo, deviceAllocator, defaultMemory, uintptr(unsafe.Pointer(&r.memory))),
	)
	if err != nil {
		return nil, err
	}
	return r, r.call(disableTelemetryEvents, r.env)
}

func cString(s string) *byte {
	p, _ := unix.BytePtrFromString(s) // Names and paths hold no NUL.
	return p
}

// call runs a function that returns a status.
//
//go:uintptrescapes
func (r *Runtime) call(function int, args ...uintptr) error {
	status, _, _ := purego.SyscallN(r.api[function], args...)
	if status == 0 {
		return nil
	}
	defer r.release(releaseStatus, status)
	return errors.New(r.message(status))
}

func (r *Runtime) release(function int, object uintptr) { purego.SyscallN(r.api[function], object) }

// Session is a loaded model.
type Session struct {
	runtime *Runtime
	handle  uintptr
}

// Load reads the model at path.
func (r *Runtime) Load(path string) (*Session, error) {
	return r.load(path, func(uintptr) error { return nil })
}

// Optimise saves a model as the runtime rewrites it, for any processor. That is most of the time that some models take to load.
func (r *Runtime) Optimise(from, to string) error {
	const extended = 2
	s, err := r.load(from, func(options uintptr) error {
		return errors.Join(
			r.call(setSessionGraphOptimizationLevel, options, extended),
			r.call(setOptimizedModelFilePath, options, uintptr(unsafe.Pointer(cString(to)))),
		)
	})
	if err == nil {
		r.release(releaseSession, s.handle)
	}
	return err
}

// LoadOptimised reads a model that Optimise has saved. In parallel mode the runtime plans no reuse of tensors, which
// takes half a second for a graph of thousands of nodes.
func (r *Runtime) LoadOptimised(path string) (*Session, error) {
	const none, parallel = 0, 1
	return r.load(path, func(options uintptr) error {
		return errors.Join(r.call(setSessionGraphOptimizationLevel, options, none), r.call(setSessionExecutionMode, options, parallel))
	})
}

func (r *Runtime) load(path string, set func(options uintptr) error) (*Session, error) {
	var options uintptr
	if err := r.call(createSessionOptions, uintptr(unsafe.Pointer(&options))); err != nil {
		return nil, err
	}
	defer r.release(releaseSessionOptions, options)
	// Memory patterns are kept for each shape of input, and ours seldom repeat.
	if err := errors.Join(r.call(disablePerSessionThreads, options), r.call(disableMemPattern, options), set(options)); err != nil {
		return nil, err
	}
	s := &Session{runtime: r}
	return s, r.call(createSession, r.env, uintptr(unsafe.Pointer(cString(path))), options, uintptr(unsafe.Pointer(&s.handle)))
}

// Tensor is memory of ours that a session reads or writes in place.
type Tensor struct {
	name string
	data []byte
	kind int
	dims []int64
}

// Bind offers data, which is not copied, as the input or output with that name.
func Bind[T Element](name string, data []T, dims ...int) Tensor {
	t := Tensor{name: name, data: Bytes(data), kind: typeCode[T]()}
	for _, n := range dims {
		t.dims = append(t.dims, int64(n))
	}
	return t
}

// Run fills the outputs, whose shapes must be the ones that the model produces.
func (s *Session) Run(inputs, outputs []Tensor) error {
	return s.run(inputs, outputs, func(uintptr) error { return nil })
}

// Floats returns a copy of one output, whose size is up to the model.
func (s *Session) Floats(inputs []Tensor, output string) (values []float32, err error) {
	r := s.runtime
	err = s.run(inputs, []Tensor{{name: output}}, func(value uintptr) error {
		var shape, count uintptr
		var data *float32
		if err := r.call(getTensorTypeAndShape, value, uintptr(unsafe.Pointer(&shape))); err != nil {
			return err
		}
		defer r.release(releaseTensorTypeAndShapeInfo, shape)
		err := errors.Join(
			r.call(getTensorShapeElementCount, shape, uintptr(unsafe.Pointer(&count))),
			r.call(getTensorMutableData, value, uintptr(unsafe.Pointer(&data))),
		)
		if err == nil {
			values = slices.Clone(unsafe.Slice(data, count))
		}
		return err
	})
	return values, err
}

// run has the runtime make any output that has only a name. read is given the last output, which is then released.
func (s *Session) run(inputs, outputs []Tensor, read func(value uintptr) error) error {
	r, count := s.runtime, len(inputs)+len(outputs)
	names, values := make([]*byte, count), make([]uintptr, count)
	var pins runtime.Pinner
	defer pins.Unpin()
	defer func() {
		for _, value := range values {
			r.release(releaseValue, value)
		}
	}()
	for i, t := range slices.Concat(inputs, outputs) {
		names[i] = cString(t.name)
		pins.Pin(names[i])
		if t.kind == 0 {
			continue
		}
		data := unsafe.SliceData(t.data)
		pins.Pin(data)
		err := r.call(createTensorWithDataAsOrtValue, r.memory, uintptr(unsafe.Pointer(data)), uintptr(len(t.data)),
			uintptr(unsafe.Pointer(unsafe.SliceData(t.dims))), uintptr(len(t.dims)), uintptr(t.kind), uintptr(unsafe.Pointer(&values[i])))
		if err != nil {
			return err
		}
	}
	first := len(inputs)
	err := r.call(run, s.handle, 0,
		uintptr(unsafe.Pointer(&names[0])), uintptr(unsafe.Pointer(&values[0])), uintptr(len(inputs)),
		uintptr(unsafe.Pointer(&names[first])), uintptr(len(outputs)), uintptr(unsafe.Pointer(&values[first])))
	if err != nil {
		return err
	}
	return read(values[count-1])
}
