package when

// Traditional characters are read as the simplified ones in the same places.
const (
	traditional = "點時鐘鍾後週禮個號兩這從間現過來內遲頭準約東紐倫臺灣會報裡裏開為於續幾飯農曆課傳載單樓賣國磯請"
	simplified  = "点时钟钟后周礼个号两这从间现过来内迟头准约东纽伦台湾会报里里开为于续几饭农历课传载单楼卖国矶请"
)

// chinese has, as "text", everyday words that begin like a time. The format is described at vocabulary.
const chinese = `
0 = 零, 〇; 1 = 一; 2 = 二, 两; 3 = 三; 4 = 四; 5 = 五; 6 = 六; 7 = 七; 8 = 八; 9 = 九; 10 = 十; 20 = 廿; 100 = 百
#1 = 第一; #2 = 第二; #3 = 第三; #4 = 第四; half = 半; quarter = 一刻; 45 minute = 三刻(|钟); 15 minute = 一刻钟
less = 差; oclock = 点(|钟), 时; th|daymark = 号, 日

second = 秒(|钟); minute = 分(|钟); hour = 小时, 钟头; day = 天; week = 周(|一次), 星期(|一次), 礼拜
month = 个月; month|monthmark = 月(|份); year = 年

monday = 周一, 星期一, 礼拜一; tuesday = 周二, 星期二, 礼拜二; wednesday = 周三, 星期三, 礼拜三
thursday = 周四, 星期四, 礼拜四; friday = 周五, 星期五, 礼拜五; saturday = 周六, 星期六, 礼拜六
sunday = 周(日|天), 星期(日|天), 礼拜(日|天); weekend = 周末; every workday = 工作日

today = 今(天|日|儿); tomorrow = 明(天|日|儿); overmorrow = 后(天|儿); in 3 day = 大后天; yesterday = 昨(天|日); ereyesterday = 前天
today evening = 今晚; today night = 今夜; today morning = 今(早|晨); tomorrow evening = 明晚; tomorrow morning = 明(早|晨)
yesterday evening = 昨晚; today until tomorrow = 今明两天, 今天和明天; now = 现在
current year = 今年; next year = 明年; previous year = 去年; current = 这, 本; next = 下; previous = 上
within = 未来, 接下来, 今后; recent = 最近, 过去, 近; final = 最后(|一个); start = 初, 第一天; middle = 中旬
end = 底, 末, 最后一天

in morning = 早(上|晨), 上午, 清晨, 一早; in midday = 中午; 12 oclock midday = 正午; in afternoon = 下午, 午后
in evening = 晚(上|间), 傍晚, 黄昏, 晚饭时; in lunch = 午饭时; evening = 晚; morning = 早; in night = 夜(里|间|晚), 深夜, 半夜; in smallhours = 凌晨
12 oclock night = 午夜(|12点|十二点); same = 同一时间, 这个时候

every = 每(|隔|逢); every day = 每日, 天天; every 2 day = 每隔一天, 隔天; every 2 week = 每隔一周; every other = 隔
every 3 month = 每季度, 每个季度

at = 在, 于, 大约, 大概; in = 过, 再过; and = 和; from = 从; until = 到, 至, 直到; to = 改到, 推迟到, 提前到
by = 截止(|到), 最晚, 最迟; hence = 后, 以后, 之后; ago = 前, 以前, 之前; inside = 内, 以内, 之内; for = 持续, 为期
later = 推(迟|后), 延(后|迟|期), 往后(|推|挪|顺延), 顺延; earlier = 提(前|早), 往前(|推)
= 个, 的, 整, 左右, 准时, ~一次, ~开始, ~起, ~全天, ~之间, ~为止; me = 提醒我, 请提醒我, 叫我
vague = 几, 多, 或, 除了, 下班, 放学, 饭(后|前), 睡前, 农历, 晚些, 早些, 早饭(后|前), 午饭(后|前), 晚饭(后|前)
holiday = 春节, 除夕, 元旦, 中秋(|节), 国庆(|节), 圣诞(|节), 生日
text = 一(起|下|定|些|个人), 整理, 前(往|台), 后台, 分(享|析), 周(报|会), 日报, 月报, 年会, 上(班|课|传), 下(载|单|楼), 点(外卖|餐)
text = 早(餐|饭|会), 晚(餐|饭|会)

time = 时间; @Asia/Shanghai = 北京, 上海, 中国; @Asia/Hong_Kong = 香港; @Asia/Taipei = 台北, 台湾; @Asia/Tokyo = 东京, 日本
@Asia/Singapore = 新加坡; @Europe/Moscow = 莫斯科; @Europe/London = 伦敦, 英国; @Europe/Berlin = 柏林, 德国
@Europe/Paris = 巴黎; @America/New_York = 纽约, 美东, 美国东部
@America/Los_Angeles = 洛杉矶, 美西, 美国西部, 太平洋; @Asia/Dubai = 迪拜; @Asia/Seoul = 首尔, 韩国; @Australia/Sydney = 悉尼
`
