SELECT flat.title, agency.name AS agency,
       CAST(ROUND(flat.price_amount * rate.rate_value / flat.area_amount) AS INTEGER) AS czk_per_m2
FROM realty_flats_flat_latest AS flat
JOIN realty_rates_rate_latest AS rate ON rate.code = flat.price_unit
JOIN realty_agencies_page_latest AS agency ON agency.id = flat.agency
ORDER BY czk_per_m2;
