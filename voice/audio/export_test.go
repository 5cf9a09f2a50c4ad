package audio

// These are for the tests that import audiotest, and so cannot be in this package.
var Tone, Encode = tone, encode
