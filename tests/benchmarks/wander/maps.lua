local words, units = {}, {}
for i = 1, 1000 do words[i] = "word" .. (i - 1) end

function tally(round)
  local counts = {}
  for i = 0, 19999 do
    local word = words[(i * i + round) % 1000 + 1]
    counts[word] = (counts[word] or 0) + 1
  end
  local total = 0
  for _, seen in pairs(counts) do total = total + seen * seen end
  return total
end

function churn(round)
  local live, hits = {}, 0
  for i = 0, 19999 do
    local word = words[(i * 37 + round) % 997 + 1]
    if live[word] then
      live[word] = nil
      hits = hits + 1
    else
      live[word] = i
    end
  end
  return hits
end

function records(round)
  units = {}
  for i = 1, 1000 do units[i] = {x = i - 1, speed = (i - 1) % 7, health = 100 + round} end
  for _ = 1, 10 do
    for i = 1, #units do
      units[i].x = units[i].x + units[i].speed
      units[i].health = units[i].health - 1
    end
  end
  local total = 0
  for i = 1, #units do total = total + units[i].x + units[i].health end
  return total
end
