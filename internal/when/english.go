package when

// english also has the signs that all languages share. The format is described at vocabulary.
const english = `
0 = zero, oh; 1 = one; 2 = two, couple(| of), a couple(| of); 3 = three; 4 = four; 5 = five; 6 = six; 7 = seven
8 = eight; 9 = nine; 10 = ten; 11 = eleven; 12 = twelve; 13 = thirteen; 14 = fourteen; 15 = fifteen; 16 = sixteen
17 = seventeen; 18 = eighteen; 19 = nineteen; 20 = twenty; 30 = thirty; 40 = forty; 50 = fifty; 60 = sixty
70 = seventy; 80 = eighty; 90 = ninety; 100 = hundred, a hundred; a = a, an; half = half; quarter = quarter(|s)
#1 = first; #2|second = second; #3 = third; #4 = fourth; #5 = fifth; #6 = sixth; #7 = seventh; #8 = eighth; #9 = ninth
#10 = tenth; #11 = eleventh; #12 = twelfth; #13 = thirteenth; #14 = fourteenth; #15 = fifteenth; #16 = sixteenth
#17 = seventeenth; #18 = eighteenth; #19 = nineteenth; #20 = twentieth; #30 = thirtieth; th = st, nd, rd, th

second = s, sec(|s|onds); minute = m, min(|s|ute|utes); hour = h, hr(|s), hour(|s|'s); day = d, day(|s|'s)
week = w, wk(|s), week(|s|'s); 2 week = fortnight, a fortnight; month = mo, month(|s|'s)
year = y, yr(|s), year(|s|'s)

monday = mon(|day); tuesday = tue(|s|sday); wednesday = wed(|s|nesday); thursday = thu(|r|rs|rsday); friday = fri(|day)
saturday = sat(|urday); sunday = sun(|day); weekend = weekend; workday = weekday, workday, working day, business day
every monday = mondays; every tuesday = tuesdays; every wednesday = wednesdays; every thursday = thursdays
every friday = fridays; every saturday = saturdays; every sunday = sundays; every weekend = weekends
every workday = weekdays, workdays, working days, business days
january = jan(|uary); february = feb(|ruary); march = mar(|ch); april = apr(|il); may = may; june = jun(|e)
july = jul(|y); august = aug(|ust); september = sep(|t|tember); october = oct(|ober); november = nov(|ember)
december = dec(|ember)

today = today, later today; tomorrow = tomorrow, tom(orow|morow|morrow), tmr(|w); yesterday = yesterday
overmorrow = day after tomorrow; ereyesterday = day before yesterday; today night = tonight, tonite, later tonight
yesterday night = last night; today until tomorrow = today and tomorrow; now = now, right now
this = this, coming, upcoming, this coming; current = current, rest of(| the| this); next = next, following
last|final = last; final = final; previous = previous; past|recent = past; next next week = week after next
start = start, beginning, first day; middle = middle, mid; end = end, last day

morning = morning; afternoon = afternoon; evening = evening; night = night, nite; in lunch = lunchtime, lunch time, at lunch
in morning = first thing(| in the morning), before lunch, at breakfast; in afternoon = after lunch
in evening = at dinner(|time), at supper(|time); lunch = ~lunch; evening = ~dinner; morning = ~breakfast
12 oclock midday = noon, midday, 12 noon, twelve noon; 12 oclock night = midnight, 12 midnight, twelve midnight
5 oclock pm = eod, cob, end of day, end of the day, close of business; end week = eow; end month = eom
am = am, a m; pm = pm, p m; oclock = o'clock, oclock, o clock; same = same time, this time

every = every, each, once every, once a, once per; other = other; every day = daily, everyday; every hour = hourly
every week = weekly; every 2 week = fortnightly, biweekly; every month = monthly; every 3 month = quarterly, every quarter
every year = yearly, annually; every morning = mornings; every evening = evenings; every night = nights, nightly

at = at, @, around, about, approximately; at|t = t; on = on, over the, during; of = of; the = the; for = for, lasting
in = in, in about, in around; and = and, &, /; to = to; until = until, till, til, through, thru, up to; dash = -
from = from, starting(| from| on), beginning on; from|between = between; since = since; within = within
by = by, due, due by, no later than; before = before; after = after; plus = +, plus
hence = from now
now until = from now (until|till|to); ago = ago; later = later, postpone(|d), delay(|ed); earlier = earlier, sooner
later|vague = late; earlier|vague = early
= sharp, exactly, ~please, ~all day, local time, my time; me = me
vague = dawn, dusk, sunrise, sunset, bedtime, ish, except, or, few, several, twice, times, sometime, not, but
vague = teatime, tea time, midmorning, midafternoon, noonish, arvo, eve, easter, excluding, apart from, bimonthly
holiday = christmas(| day), xmas, thanksgiving, halloween, new year(|'s|'s day), payday, birthday, anniversary
forward = forward, ahead, it up
text = time sheet(|s), time off, time card, time slot, time table, time tracking

time = time, timezone, time zone, standard time, daylight time; utc = utc, gmt, z
@America/New_York time = est, edt, et; @America/Chicago time = cst, cdt, ct; @America/Denver time = mst, mdt
@America/Los_Angeles time = pst, pdt, pt; @Europe/Berlin time = cet, cest; @Europe/Athens time = eet, eest
@Europe/London time = bst; @Europe/Moscow time = msk; @Asia/Kolkata time = ist; @Asia/Tokyo time = jst
@Asia/Seoul time = kst; @Asia/Singapore time = sgt; @Asia/Hong_Kong time = hkt; @Australia/Sydney time = aest, aedt
@America/Anchorage time = akst, akdt; @Pacific/Honolulu time = hst; @Pacific/Auckland time = nzst, nzdt
@Australia/Perth time = awst; @Australia/Adelaide time = acst, acdt; @America/Sao_Paulo time = brt
@Africa/Johannesburg time = sast; @Asia/Karachi time = pkt; @Pacific/Honolulu = hawaii; @America/Anchorage = alaska
vague = nzt, aet, ast, adt, gst, ict, pht, myt, wib, nst, ndt, mez, mesz
@America/New_York = eastern, nyc; @America/Chicago = central; @America/Denver = mountain; @Europe/London = uk
@America/Los_Angeles = pacific, san francisco; @Europe/Berlin = central european, german; @Asia/Tokyo = japan
@Asia/Shanghai = beijing, china; @Asia/Kolkata = india, delhi, mumbai
`
