package files

import (
	"context"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/internal/workdir"
)

// Only the newest mostLists files of at most largestList are taken for lists that a person may speak of.
const mostLists, largestList = 10, 16 << 10

// mentions returns the items of the user's own lists, the last ones first.
func mentions(ctx context.Context, env action.Env) ([]string, error) {
	if !env.May(capability) {
		return nil, nil
	}
	folder, err := env.MarkedFolder(ctx)
	if err != nil {
		return nil, err
	}
	return workdir.With(folder, func(root workdir.Root) (items []string, _ error) {
		lists := slices.DeleteFunc(root.Files(), func(f workdir.File) bool {
			kind := strings.ToLower(path.Ext(f.Name))
			return kind != ".md" && kind != ".txt" || f.Size > largestList || root.Marks.IsOutside(f.Name)
		})
		for _, list := range lists[:min(len(lists), mostLists)] {
			content, _ := root.Text(list.Name) // One that cannot be read has no items.
			for _, line := range slices.Backward(strings.Split(content, "\n")) {
				if bullet().MatchString(line) {
					items = append(items, withoutBullet(line))
				}
			}
		}
		return items, nil
	})
}
