package granite

func Tokenizer(folder string) (func(string) []int32, error) {
	v, err := loadVocabulary(folder)
	return v.tokens, err
}
