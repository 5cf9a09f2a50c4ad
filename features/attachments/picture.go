package attachments

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"sync"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // for image.Decode

	"bridge/internal/text"
)

const (
	// viewSide is the longest side that providers take without scaling an image down themselves.
	viewSide      = 1568
	thumbnailSide = 512
	// maxMegapixels admits a phone's 50-megapixel photo.
	maxMegapixels = 64
)

// decoding lets only one image at a time be in memory as pixels.
var decoding sync.Mutex

// shrink returns an upright JPEG that fits a square, made from the pixels alone, so that it has
// none of the original's metadata.
func shrink(original []byte, side int) ([]byte, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(original))
	// TIFF's tiles can take memory that its size does not tell.
	if err != nil || format == "tiff" || size.Width == 0 || size.Height == 0 {
		return nil, text.Errorf("it is not a JPEG, PNG, GIF, WebP or BMP image; send it as a photo, or convert it")
	}
	if size.Width > maxMegapixels*1_000_000/size.Height {
		return nil, text.Errorf("it has %d×%d pixels, which is past the limit of %d megapixels; scale it down", size.Width, size.Height, maxMegapixels)
	}
	decoding.Lock()
	defer decoding.Unlock()
	picture, err := imaging.Decode(bytes.NewReader(original), imaging.AutoOrientation(true))
	if err != nil {
		return nil, text.Errorf("the image is damaged or cut short; send it again")
	}
	fitted := imaging.Fit(picture, side, side, imaging.Linear)
	// JPEG would show what is transparent as black, and so hide dark text.
	paper := imaging.New(fitted.Bounds().Dx(), fitted.Bounds().Dy(), color.White)
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, imaging.Overlay(paper, fitted, image.Point{}, 1), &jpeg.Options{Quality: 85})
	return encoded.Bytes(), err
}
