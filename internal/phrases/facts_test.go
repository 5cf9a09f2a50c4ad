package phrases

import (
	"strings"
	"testing"
)

func TestOnlyFactsThatCannotBothHoldContradict(t *testing.T) {
	for want, pairs := range map[bool]string{
		true: `I live in Lisbon | I moved to Porto
			Lives in Lisbon | Now lives in Porto
			My sister works at the bank | My sister works at a school
			My locker code at the gym is 4471 | My locker code is now 5590
			The wifi password is tulip-3390 | The wifi password is rose-12
			My favourite colour is green | My favourite colour is blue
			Bins go out on Tuesday | Bins now go out on Wednesday
			I am vegetarian | I am no longer vegetarian
			I don't drink coffee | I drink coffee again
			Код от домофона 5832 | Код от домофона теперь 1190
			Я живу в Казани | Я переехала в Тулу
			Я ем мясо | Я больше не ем мясо
			我住在北京 | 我搬到上海了
			门禁密码是1234 | 门禁密码改成了5678
			我不吃辣 | 我现在吃辣`,
		false: `I like tea | I like coffee
			My sister Joan is allergic to peanuts | My sister Joan is a doctor
			I am allergic to nuts | I am now allergic to milk
			I live in Lisbon | My brother lives in Porto
			I live in Lisbon | I live in central Lisbon
			My locker code is 4471 | My bike code is 1200
			My locker code at the gym is 4471 | My locker code at work is 1200
			My locker code is 4471 | My locker code is easy to guess
			The code for door 1 is red | The code for door 2 is red
			I have yoga on Monday | I have yoga on Thursday
			My son's name is Leo | My daughter's name is Ada
			I don't drink coffee | I don't drink tea
			I drink coffee | I don't drink coffee after lunch
			У сына аллергия на мёд | У сына аллергия на орехи
			我不吃辣 | 我不吃香菜
			我妈住在北京 | 我住在上海`,
	} {
		for pair := range strings.Lines(pairs) {
			if old, fresh, _ := strings.Cut(strings.TrimSpace(pair), " | "); Contradicts(old, fresh) != want {
				t.Errorf("%s: got %t", strings.TrimSpace(pair), !want)
			}
		}
	}
}
