local line = "the quick brown fox jumps over the lazy dog and runs back to the old red barn"

function labels(round)
  local parts = {}
  for i = 1, 4000 do parts[i] = "item " .. (i - 1) .. " of round " .. round end
  return #table.concat(parts, ", ")
end

function scan(round)
  local text = ""
  for _ = 1, 200 do text = text .. line end
  local vowels = 0
  for i = 1, #text do
    local letter = text:sub(i, i)
    if letter == "a" or letter == "e" or letter == "o" then vowels = vowels + 1 end
  end
  return vowels + round
end

function rewrite(round)
  local total = 0
  for i = 0, 249 do
    local changed = line:gsub("the", tostring(i + round))
    for word in changed:gmatch("[^ ]+") do
      if word:upper():sub(1, 1) == "B" then total = total + #word end
    end
    total = total + changed:find("lazy", 1, true) - 1
  end
  return total
end
