package granite

import (
	"fmt"

	"bridge/internal/onnx"
)

// The model's shape.
const (
	width, innerWidth = 384, 1536
	layers, heads     = 6, 12
	tokenCount        = 250002
	// XLM-RoBERTa counts positions from 2.
	firstPosition, maxTokens = 2, 512
)

// network writes the model as a graph.
type network struct {
	*onnx.Graph
	weights *onnx.Checkpoint
}

// write maps the tokens' rows and their positions to the last state of the first token, which stands for the text.
func (n network) write() {
	places := n.constant("embeddings.position_embeddings.weight", firstPosition+maxTokens, width)
	kind := onnx.Vector(n.Graph, n.weights.Rows("embeddings.token_type_embeddings.weight", 0, 1, 2, width)...)
	x := n.Op("Add", onnx.Input[float32](n.Graph, "rows"), kind)
	x = n.normalise("embeddings.", x, n.Op("Gather", places, onnx.Input[int32](n.Graph, "positions")))
	for i := range layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		key := n.dense(layer+"attention.self.key", x, width, width)
		value := n.dense(layer+"attention.self.value", x, width, width)
		if i == layers-1 { // The other tokens' last states are not needed.
			x = n.With("Gather", onnx.Int("axis", 1))(x, onnx.Vector[int64](n.Graph, 0))
		}
		query := n.dense(layer+"attention.self.query", x, width, width)
		seen := n.With("com.microsoft.MultiHeadAttention", onnx.Int("num_heads", heads))(query, key, value)
		x = n.normalise(layer+"attention.output.", x, n.dense(layer+"attention.output.dense", seen, width, width))
		inner := n.Op("com.microsoft.Gelu", n.dense(layer+"intermediate.dense", x, width, innerWidth))
		x = n.normalise(layer+"output.", x, n.dense(layer+"output.dense", inner, innerWidth, width))
	}
	onnx.Output[float32](n.Graph, "vector", x)
}

func (n network) constant(name string, shape ...int) onnx.Value {
	return onnx.Constant(n.Graph, n.weights.Floats(name, shape...), shape...)
}

// normalise normalises the sum of x and its change.
func (n network) normalise(block string, x, change onnx.Value) onnx.Value {
	scale, bias := n.constant(block+"LayerNorm.weight", width), n.constant(block+"LayerNorm.bias", width)
	return n.With("com.microsoft.SkipLayerNormalization", onnx.Float("epsilon", 1e-12))(x, change, scale, bias)
}

func (n network) dense(name string, x onnx.Value, in, out int) onnx.Value {
	return n.Linear(x, n.weights.Floats(name+".weight", out, in), n.weights.Floats(name+".bias", out), false)
}
