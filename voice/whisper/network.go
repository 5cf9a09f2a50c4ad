package whisper

import (
	"fmt"

	"bridge/internal/onnx"
)

const (
	// audioPositions is the encoder's whole context: 30 s, at 20 ms a position.
	audioPositions  = 1500
	positionSamples = 2 * hop
	// textPositions is the decoder's whole context, in tokens.
	textPositions = 448
)

// network writes one half of Whisper as a graph.
type network struct {
	*onnx.Graph
	weights *onnx.Checkpoint
	shape
	// signed is passed to [onnx.Graph.Linear].
	signed bool
}

// cacheName names a layer's keys (even i) or values (odd i) among a graph's inputs and outputs.
func cacheName(kind string, i int) string { return fmt.Sprintf("%s%d", kind, i) }

// writeEncoder maps samples, and the position of each 20 ms of them, to the keys and values
// that each layer of the decoder attends to.
func (n network) writeEncoder() {
	x := n.logMel(onnx.Input[float32](n.Graph, "samples"))
	x = n.convolve("encoder.conv1", x, n.Mels, 1)
	x = n.convolve("encoder.conv2", x, n.Width, 2)
	x = n.With("Transpose", onnx.Ints("perm", 0, 2, 1))(x)
	r := &residual{x, n.lookUp("encoder.embed_positions", audioPositions, "positions")}
	attentionBias := onnx.Input[float32](n.Graph, "emphasis")
	for i := range n.EncoderLayers {
		layer := fmt.Sprintf("encoder.layers.%d.", i)
		qkv := n.project(layer+"self_attn.", n.normalise(layer+"self_attn_layer_norm", r), "q_proj", "k_proj", "v_proj")
		parts := n.Node("Split", []onnx.Value{qkv}, make([]onnx.Value, 3), onnx.Int("axis", 2))
		r.change = n.project(layer+"self_attn.", n.attend(parts[0], parts[1], parts[2], attentionBias), "out_proj")
		r.change = n.feedForward(layer, n.normalise(layer+"final_layer_norm", r))
	}
	x = n.Op("Pad", n.normalise("encoder.layer_norm", r), onnx.Input[int64](n.Graph, "padding"))
	for i := range 2 * n.DecoderLayers {
		y := n.project(fmt.Sprintf("decoder.layers.%d.encoder_attn.", i/2), x, [...]string{"k_proj", "v_proj"}[i%2])
		y = n.Op("Reshape", y, onnx.Vector(n.Graph, 1, -1, int64(n.Heads), int64(n.Width/n.Heads)))
		onnx.Output[float32](n.Graph, cacheName("audio", i), n.With("Transpose", onnx.Ints("perm", 0, 2, 1, 3))(y))
	}
}

// writeDecoder maps new tokens to the scores of the one that follows. Given the same memory for
// "past" and "present", GroupQueryAttention adds to the cache in place.
func (n network) writeDecoder() {
	words := n.weights.Floats("decoder.embed_tokens.weight", n.Vocabulary, n.Width)
	x := n.Op("Gather", onnx.Constant(n.Graph, words, n.Vocabulary, n.Width), onnx.Input[int32](n.Graph, "tokens"))
	r := &residual{x, n.lookUp("decoder.embed_positions", textPositions, "positions")}
	attentionBias := onnx.Input[float32](n.Graph, "emphasis")
	last, length := onnx.Input[int32](n.Graph, "last"), onnx.Input[int32](n.Graph, "length")
	for i := range n.DecoderLayers {
		layer := fmt.Sprintf("decoder.layers.%d.", i)
		cache := func(kind string, half int) onnx.Value { return onnx.Input[float32](n.Graph, cacheName(kind, 2*i+half)) }
		qkv := n.project(layer+"self_attn.", n.normalise(layer+"self_attn_layer_norm", r), "q_proj", "k_proj", "v_proj")
		out := n.Node("com.microsoft.GroupQueryAttention",
			[]onnx.Value{qkv, "", "", cache("past", 0), cache("past", 1), last, length},
			[]onnx.Value{"", onnx.Value(cacheName("present", 2*i)), onnx.Value(cacheName("present", 2*i+1))},
			onnx.Int("num_heads", n.Heads), onnx.Int("kv_num_heads", n.Heads))
		for _, present := range out[1:] {
			onnx.Output[float32](n.Graph, string(present), present)
		}
		r.change = n.project(layer+"self_attn.", out[0], "out_proj")

		query := n.project(layer+"encoder_attn.", n.normalise(layer+"encoder_attn_layer_norm", r), "q_proj")
		r.change = n.project(layer+"encoder_attn.", n.attend(query, cache("audio", 0), cache("audio", 1), attentionBias), "out_proj")
		r.change = n.feedForward(layer, n.normalise(layer+"final_layer_norm", r))
	}
	x = n.With("Gather", onnx.Int("axis", 1))(n.normalise("decoder.layer_norm", r), onnx.Scalar[int64](n.Graph, -1))
	onnx.Output[float32](n.Graph, "scores", n.linear(x, words, make([]float32, n.Vocabulary)))
}

func (n network) constant(name string, shape ...int) onnx.Value {
	return onnx.Constant(n.Graph, n.weights.Floats(name, shape...), shape...)
}

func (n network) lookUp(table string, rows int, input string) onnx.Value {
	return n.Op("Gather", n.constant(table+".weight", rows, n.Width), onnx.Input[int32](n.Graph, input))
}

func (n network) convolve(name string, x onnx.Value, channels, stride int) onnx.Value {
	conv := n.With("Conv", onnx.Ints("pads", 1, 1), onnx.Ints("strides", stride))
	return n.Op("com.microsoft.Gelu", conv(x, n.constant(name+".weight", n.Width, channels, 3), n.constant(name+".bias", n.Width)))
}

// residual is the sum that runs through the layers, and the change that is next to be added to it.
type residual struct{ sum, change onnx.Value }

// normalise adds the change and normalises the sum, which is quicker in one operator than in two.
func (n network) normalise(name string, r *residual) onnx.Value {
	inputs := []onnx.Value{r.sum, r.change, n.constant(name+".weight", n.Width), n.constant(name+".bias", n.Width)}
	out := n.Node("com.microsoft.SkipLayerNormalization", inputs, make([]onnx.Value, 4), onnx.Float("epsilon", 1e-5))
	r.sum = out[3]
	return out[0]
}

// attend adds attentionBias [rows, 1, queries, keys] to the scores of attention.
func (n network) attend(query, key, value, attentionBias onnx.Value) onnx.Value {
	return n.With("com.microsoft.MultiHeadAttention", onnx.Int("num_heads", n.Heads))(query, key, value, "", "", attentionBias)
}

func (n network) feedForward(layer string, x onnx.Value) onnx.Value {
	dense := func(name string, x onnx.Value, in, out int) onnx.Value {
		return n.linear(x, n.weights.Floats(layer+name+".weight", out, in), n.weights.Floats(layer+name+".bias", out))
	}
	return dense("fc2", n.Op("com.microsoft.Gelu", dense("fc1", x, n.Width, 4*n.Width)), 4*n.Width, n.Width)
}

// project applies some of an attention block's square matrices, side by side in one product.
func (n network) project(block string, x onnx.Value, names ...string) onnx.Value {
	var weights, biases []float32
	for _, name := range names {
		weights = append(weights, n.weights.Floats(block+name+".weight", n.Width, n.Width)...)
		if name == "k_proj" { // Keys have no bias.
			biases = append(biases, make([]float32, n.Width)...)
		} else {
			biases = append(biases, n.weights.Floats(block+name+".bias", n.Width)...)
		}
	}
	return n.linear(x, weights, biases)
}

func (n network) linear(x onnx.Value, weights, biases []float32) onnx.Value {
	return n.Linear(x, weights, biases, n.signed)
}
