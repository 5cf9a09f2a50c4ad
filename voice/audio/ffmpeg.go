package audio

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"time"

	"bridge/internal/text"
)

// measureTimeout is far more than decoding the longest recording takes.
const measureTimeout = 5 * time.Minute

var errNoFFmpeg = errors.New("no ffmpeg")

// needsFFmpeg returns the error that says which format, or which variant of one, cannot be read without ffmpeg.
func needsFFmpeg(format Format) error {
	switch format {
	case oggOpus:
		return text.Errorf("Ogg/Opus with more than two channels needs ffmpeg; install it, or send mono or stereo")
	case wave:
		return text.Errorf("compressed WAV needs ffmpeg; install it, or send plain WAV")
	case mpeg3:
		return text.Errorf("MP3 that is damaged, changes its rate, or is at 22.05 kHz or under 16 kHz needs ffmpeg; " +
			"install it, or send Ogg/Opus, M4A or WAV")
	case mpeg4:
		return text.Errorf("MP4 that is not mono or stereo AAC-LC (such as HE-AAC or ALAC) needs ffmpeg; " +
			"install it, or send Ogg/Opus, MP3 or WAV")
	}
	return text.Errorf("%s needs ffmpeg; install it, or send Ogg/Opus, MP3, M4A or WAV", format.Name)
}

// openFFmpeg decodes twice: first to find the length, which is quick beside recognition.
func openFFmpeg(ctx context.Context, file *io.SectionReader, limit time.Duration) (source, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return source{}, errNoFFmpeg
	}
	mono := layout{channels: 1, width: 4, float: true}
	measuring, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	size, err := io.Copy(io.Discard, runFFmpeg(measuring, program, file, limit))
	if err != nil || size == 0 {
		return source{}, errDamaged
	}
	return source{Rate, size / int64(mono.frameSize()), mono.reader(runFFmpeg(ctx, program, file, limit))}, nil
}

// runFFmpeg streams samples until ctx ends. ffmpeg gets no environment and may open nothing but
// its input, so a playlist that poses as a recording reaches no file or address.
func runFFmpeg(ctx context.Context, program string, file *io.SectionReader, limit time.Duration) io.Reader {
	r, w := io.Pipe()
	cmd := exec.CommandContext(ctx, program, "-nostdin", "-loglevel", "quiet", "-xerror",
		"-protocol_whitelist", "cache,pipe", "-read_ahead_limit", "-1", "-i", "cache:pipe:0",
		"-t", strconv.Itoa(int(limit.Seconds())+1), "-vn", "-ac", "1", "-ar", strconv.Itoa(Rate), "-f", "f32le", "pipe:1")
	cmd.Env, cmd.Stdin, cmd.Stdout = []string{}, io.NewSectionReader(file, 0, file.Size()), w
	context.AfterFunc(ctx, func() { r.CloseWithError(ctx.Err()) })
	go func() { w.CloseWithError(cmd.Run()) }()
	return r
}
