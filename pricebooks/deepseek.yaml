# Dollars per million tokens; fees are per thousand. The fields are explained in docs/price-books.md.
# Here because genai-prices charges peak rates at weekends and before they began. Chinese public holidays,
# which are off-peak too, are not known to this book.
provider: deepseek
version: 2027-01-02
checked: 2027-01-02
genai_prices: 0.4.2
source: https://github.com/pydantic/genai-prices

defaults:
  context_window: 1000000
  cache: {minimum: 64, lifetimes: [12h], best_effort: true}

models:
  deepseek-flash:
    prices:
      - input: 0.15
        cache_read: 0.003
        output: 0.6
        hours: [{utc: ["01:00-04:00", "06:00-10:00"], times: 2, weekdays_only: true}]

  deepseek-v4-flash:
    prices:
      - {input: 0.14, cache_read: 0.0028, output: 0.28}
      - from: 2026-08-17
        input: 0.22
        cache_read: 0.007
        output: 0.66
        hours: [{utc: ["01:00-04:00", "06:00-10:00"], times: 2}]
      - from: 2026-08-23
        input: 0.22
        cache_read: 0.007
        output: 0.66
        hours: [{utc: ["01:00-04:00", "06:00-10:00"], times: 2, weekdays_only: true}]
      - from: 2026-09-10
        input: 0.15
        cache_read: 0.003
        output: 0.6
        hours: [{utc: ["01:00-04:00", "06:00-10:00"], times: 2, weekdays_only: true}]

  deepseek-v4-pro:
    prices:
      - {input: 0.435, cache_read: 0.003625, output: 0.87}
      - from: 2026-08-17
        input: 0.66
        cache_read: 0.022
        output: 1.98
        hours: [{utc: ["01:00-04:00", "06:00-10:00"], times: 2}]
      - from: 2026-08-23
        input: 0.66
        cache_read: 0.022
        output: 1.98
        hours: [{utc: ["01:00-04:00", "06:00-10:00"], times: 2, weekdays_only: true}]
