// Package onnx writes ONNX models, and runs them with ONNX Runtime, without cgo.
package onnx

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// Element is a type that tensors are made of.
type Element interface {
	float32 | uint8 | int8 | int32 | int64
}

var typeCodes = [...]int{reflect.Float32: 1, reflect.Uint8: 2, reflect.Int8: 3, reflect.Int32: 6, reflect.Int64: 7}

// typeCode is the number that ONNX gives to T.
func typeCode[T Element]() int { return typeCodes[reflect.TypeFor[T]().Kind()] }

// Bytes returns the memory of a slice. Every platform that Bridge runs on is little-endian, as
// are the files of ONNX and safetensors.
func Bytes[T Element](data []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(zero)))
}

// message is a protocol buffer. The field numbers in this file are those of onnx.proto.
type message []byte

func (m message) number(field, n int) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3)), uint64(n))
}

func (m message) nested(field int, data []byte) message {
	m = binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3|2)), uint64(len(data)))
	return append(m, data...)
}

func (m message) text(field int, s string) message { return m.nested(field, []byte(s)) }

func pair(key, value string) message { return message{}.text(1, key).text(2, value) }

// Value names a tensor in a graph. The empty one leaves out an optional input.
type Value string

// Attribute is a fixed argument of an operator.
type Attribute message

// Int is an attribute that holds a number.
func Int(name string, n int) Attribute {
	return Attribute(message{}.text(1, name).number(3, n).number(20, 2))
}

// Float is an attribute that holds a fraction.
func Float(name string, x float32) Attribute {
	const field2Fixed32 = 2<<3 | 5
	return Attribute(append(append(message{}.text(1, name).number(20, 1), field2Fixed32), Bytes([]float32{x})...))
}

// Ints is an attribute that holds a list of numbers.
func Ints(name string, list ...int) Attribute {
	m := message{}.text(1, name)
	for _, n := range list {
		m = m.number(8, n)
	}
	return Attribute(m.number(20, 7))
}

// Graph is a model being written. Its large constants go straight to a file beside it, which
// the runtime maps into memory. Close reports any fault.
type Graph struct {
	path    string
	body    message
	weights *os.File
	end     int64
	values  int
	err     error
}

// NewGraph starts the model at path.
func NewGraph(path string) *Graph {
	weights, err := os.Create(path + ".data")
	return &Graph{path: path, body: message{}.text(2, "graph"), weights: weights, err: err}
}

func (g *Graph) newName() Value {
	g.values++
	return Value("v" + strconv.Itoa(g.values))
}

func describe[T Element](name Value) message {
	return message{}.text(1, string(name)).nested(2, message{}.nested(1, message{}.number(1, typeCode[T]())))
}

// Input declares an input of any shape.
func Input[T Element](g *Graph, name string) Value {
	g.body = g.body.nested(11, describe[T](Value(name)))
	return Value(name)
}

// Output makes v an output of the model.
func Output[T Element](g *Graph, name string, v Value) {
	if v != Value(name) {
		g.Node("Identity", []Value{v}, []Value{Value(name)})
	}
	g.body = g.body.nested(12, describe[T](Value(name)))
}

// Constant adds a tensor. With no dims it is a scalar.
func Constant[T Element](g *Graph, data []T, dims ...int) Value {
	const pageSize = 1 << 14
	name, raw := g.newName(), Bytes(data)
	tensor := message{}.number(2, typeCode[T]()).text(8, string(name))
	for _, n := range dims {
		tensor = tensor.number(1, n)
	}
	if len(raw) < pageSize {
		tensor = tensor.nested(9, raw)
	} else if g.err == nil {
		start := (g.end + pageSize - 1) / pageSize * pageSize
		_, g.err = g.weights.WriteAt(raw, start)
		g.end = start + int64(len(raw))
		tensor = tensor.number(14, 1).
			nested(13, pair("location", filepath.Base(g.weights.Name()))).
			nested(13, pair("offset", strconv.FormatInt(start, 10))).
			nested(13, pair("length", strconv.Itoa(len(raw))))
	}
	g.body = g.body.nested(5, tensor)
	return name
}

// Vector adds a constant of one dimension.
func Vector[T Element](g *Graph, data ...T) Value { return Constant(g, data, len(data)) }

// Scalar adds a constant of no dimension.
func Scalar[T Element](g *Graph, n T) Value { return Constant(g, []T{n}) }

// Node applies an operator. Those of ONNX Runtime's own are named as in "com.microsoft.Gelu".
// Outputs that are left empty are given names.
func (g *Graph) Node(op string, inputs, outputs []Value, attributes ...Attribute) []Value {
	dot := strings.LastIndex(op, ".")
	node := message{}.text(3, string(g.newName())).text(4, op[dot+1:]).text(7, op[:max(dot, 0)])
	for _, v := range inputs {
		node = node.text(1, string(v))
	}
	for i := range outputs {
		if outputs[i] == "" {
			outputs[i] = g.newName()
		}
		node = node.text(2, string(outputs[i]))
	}
	for _, a := range attributes {
		node = node.nested(5, a)
	}
	g.body = g.body.nested(1, node)
	return outputs
}

// With returns an operator of one output, with its attributes set.
func (g *Graph) With(op string, attributes ...Attribute) func(inputs ...Value) Value {
	return func(inputs ...Value) Value { return g.Node(op, inputs, make([]Value, 1), attributes...)[0] }
}

// Op applies an operator of one output and no attributes.
func (g *Graph) Op(op string, inputs ...Value) Value { return g.With(op)(inputs...) }

// Close writes the model.
func (g *Graph) Close() error {
	const irVersion, opset = 8, 17
	model := message{}.number(1, irVersion).nested(7, g.body).
		nested(8, message{}.number(2, opset)).
		nested(8, message{}.text(1, "com.microsoft").number(2, 1))
	if g.err == nil {
		g.err = os.WriteFile(g.path, model, 0o644)
	}
	return errors.Join(g.err, g.weights.Close())
}
