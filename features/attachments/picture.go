package attachments

import (
	"bytes"
	"encoding/binary"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode
	"slices"
	"sync"

	_ "golang.org/x/image/bmp" // for image.Decode
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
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
	if isHEIC(original) {
		return nil, text.Errorf("it is a HEIC image, which I cannot read; send it as a photo instead of a file, or save it as JPEG")
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(original))
	// A library may have registered TIFF, whose tiles can take more memory than its size suggests.
	if err != nil || format == "tiff" || size.Width == 0 || size.Height == 0 {
		return nil, text.Errorf("it is not a JPEG, PNG, GIF, WebP or BMP image; send it as a photo, or convert it")
	}
	if size.Width > maxMegapixels*1_000_000/size.Height {
		return nil, text.Errorf("it has %d×%d pixels, which is past the limit of %d megapixels; scale it down",
			size.Width, size.Height, maxMegapixels)
	}
	decoding.Lock()
	defer decoding.Unlock()
	picture, _, err := image.Decode(bytes.NewReader(original))
	if err != nil {
		return nil, text.Errorf("the image is damaged or cut short; send it again")
	}
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, fit(picture, side, orientation(original)), &jpeg.Options{Quality: 85})
	return encoded.Bytes(), err
}

// isHEIC looks for the brands of HEVC pictures in the box that starts the file.
func isHEIC(file []byte) bool {
	if len(file) < 12 || string(file[4:8]) != "ftyp" {
		return false
	}
	end := min(max(binary.BigEndian.Uint32(file), 12), uint32(len(file)))
	for brand := range slices.Chunk(file[8:end], 4) {
		if slices.Contains([]string{"heic", "heix", "heim", "heis", "hevc", "hevx"}, string(brand)) {
			return true
		}
	}
	return false
}

// fit scales a picture down to fit a square, and turns it upright as its EXIF orientation says.
func fit(picture image.Image, side int, orientation uint16) image.Image {
	from := picture.Bounds()
	longest := max(from.Dx(), from.Dy(), side)
	width, height := max(from.Dx()*side/longest, 1), max(from.Dy()*side/longest, 1)
	scaleX, scaleY := float64(width)/float64(from.Dx()), float64(height)/float64(from.Dy())
	corner := from.Min // It goes to the top left.
	if slices.Contains([]uint16{2, 3, 7, 8}, orientation) {
		scaleX, corner.X = -scaleX, from.Max.X
	}
	if slices.Contains([]uint16{3, 4, 6, 7}, orientation) {
		scaleY, corner.Y = -scaleY, from.Max.Y
	}
	shiftX, shiftY := -scaleX*float64(corner.X), -scaleY*float64(corner.Y)
	matrix := f64.Aff3{scaleX, 0, shiftX, 0, scaleY, shiftY}
	if orientation >= 5 && orientation <= 8 { // The rows are columns.
		matrix = f64.Aff3{0, scaleY, shiftY, scaleX, 0, shiftX}
		width, height = height, width
	}
	fitted := image.NewRGBA(image.Rect(0, 0, width, height))
	// JPEG would show what is transparent as black, and so hide dark text.
	draw.Draw(fitted, fitted.Bounds(), image.White, image.Point{}, draw.Src)
	// Transform needs no buffer, while Scale would take hundreds of megabytes for a large photo.
	draw.BiLinear.Transform(fitted, matrix, picture, from, draw.Over, nil)
	return fitted
}

// orientation returns the EXIF orientation of a JPEG, or 0 if it has none.
func orientation(file []byte) uint16 {
	const exifMarker, pixelsMarker = 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(file, []byte{0xff, 0xd8})
	// Each segment has 0xff, a marker, and a length that counts its own two bytes.
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != pixelsMarker {
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		if exif, found := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); found && rest[1] == exifMarker {
			return orientationTag(exif)
		}
		rest = rest[end:]
	}
	return 0
}

// orientationTag finds the orientation in the first directory of EXIF data.
func orientationTag(exif []byte) uint16 {
	const headerBytes, entryBytes, tag = 8, 12, 0x0112
	if len(exif) < headerBytes {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := exif[min(order.Uint32(exif[4:]), uint32(len(exif))):]
	for i := 0; len(directory) >= 2+(i+1)*entryBytes && i < int(order.Uint16(directory)); i++ {
		if entry := directory[2+i*entryBytes:]; order.Uint16(entry) == tag {
			return order.Uint16(entry[8:])
		}
	}
	return 0
}
