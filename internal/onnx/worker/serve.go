package worker

import (
	"encoding/gob"
	"errors"
	"io"
)

// reply answers the setup, and each question. Fault is a library's diagnosis, which the caller puts in a sentence.
type reply[Answer any] struct {
	Answer Answer
	Fault  string
}

// Serve is the body of a worker's process. load returns what answers the questions. Serve returns after a fault, or when stdin
// ends, which happens however Bridge exits.
func Serve[Setup, Question, Answer any](stdin io.Reader, stdout io.Writer, load func(Setup) (func(Question) (Answer, error), error)) error {
	requests, replies := gob.NewDecoder(stdin), gob.NewEncoder(stdout)
	var setup Setup
	if err := requests.Decode(&setup); err != nil {
		return err
	}
	var rep reply[Answer]
	answer, fault := load(setup)
	for fault == nil {
		if err := replies.Encode(rep); err != nil {
			return err
		}
		var question Question
		if err := requests.Decode(&question); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rep.Answer, fault = answer(question)
	}
	return errors.Join(fault, replies.Encode(reply[Answer]{Fault: fault.Error()}))
}
