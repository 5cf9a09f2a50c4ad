package redact

import (
	"errors"
	"net/url"
)

// WithoutURL drops the address from an HTTP client's error, since it may hold a token or a signature.
func WithoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}
