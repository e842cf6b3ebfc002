// Each field has its own, in the panel and on the page. The golden angle keeps neighbours far apart.

export const colourOf = (id) => `hsl(${(id * 137.5 + 70) % 360} 75% 42%)`;
